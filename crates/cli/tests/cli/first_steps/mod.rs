//! What a new user meets first: `init`, help for editors and shells, and hints.

mod editors;
mod hints;
mod init;

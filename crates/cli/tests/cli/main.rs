//! The real binary, with real SQLite and real HTTP on loopback.

mod budget;
mod check;
mod faults;
mod fixtures;
mod kills;
mod loading;
#[cfg(feature = "local")]
mod local;
mod providers;
mod rescore;
mod resume;
mod run;
mod secrets;
mod suites;
mod support;
mod tools;

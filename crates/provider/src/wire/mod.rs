//! The four wire protocols, each as a pure encoder and decoder.
//!
//! Each protocol's module has `encode`, `decode` and `usage`. The first is chosen in `request`, and
//! the others in `reply`. Errors are read alike for all protocols, in `complaint`.

mod anthropic;
mod chat;
mod complaint;
mod error_forms;
pub(crate) mod fields;
mod gemini;
mod metadata;
mod openai;
mod reply;
mod request;
mod responses;

pub use self::reply::decode;
pub(crate) use self::reply::decode_value;
pub use self::request::Request;

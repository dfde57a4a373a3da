//! The five wire protocols, each as a pure encoder and decoder.
//!
//! Each protocol's module has `encode`, `decode` and `usage`. The first is chosen in `request`, and
//! the others in `reply`. Errors are read alike for all protocols, in `errors`, and so are
//! the reasons for a stop, in `ending`. `stream` turns a stream of events into a plain body.

mod anthropic;
mod chat;
mod converse;
pub(crate) mod ending;
mod errors;
pub(crate) mod fields;
mod gemini;
pub(crate) mod lenient;
mod metadata;
mod openai;
mod reasoning;
mod reply;
mod request;
mod responses;
pub(crate) mod stream;

pub use self::reasoning::returned_reasoning;
pub use self::reply::decode;
pub(crate) use self::reply::decode_value;
pub use self::request::Request;

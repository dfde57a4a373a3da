//! The four wire protocols, each as a pure encoder and decoder.

mod anthropic;
mod chat;
mod gemini;
mod reply;
mod request;
mod responses;

pub use self::reply::decode;
pub(crate) use self::reply::{decode_value, items, text};
pub use self::request::Request;

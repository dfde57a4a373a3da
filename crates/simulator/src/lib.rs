//! A scripted provider on loopback, for tests and benchmarks. Its replies are not a model's, and it
//! says so: each names its model as `simulated`.
//!
//! A [`Simulator`] passes each [`Request`] to a script, and sends the [`Response`] that it returns.

mod replies;
mod request;
mod response;
mod server;

pub use replies::MODEL;
pub use request::Request;
pub use response::Response;
pub use server::Simulator;

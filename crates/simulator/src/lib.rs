//! A scripted provider on loopback, for tests and benchmarks. Its replies are not a model's, and it says so:
//! each names its model as `simulated`.

mod replies;
mod server;

pub use replies::{MODEL, Response};
pub use server::{Request, Simulator};

//! One module a wire protocol, as pure encode and decode, and the transports that carry them.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod batch;
mod client;
mod endpoint;
mod fault;
mod http;
mod recorded;
mod secrets;
mod wire;

pub use batch::{BatchState, Batches};
pub use client::{Client, Exchange};
pub use endpoint::{Access, Endpoint, SetupError};
pub use fault::{Fault, FaultKind};
pub use recorded::{Recorded, recognize};
pub use secrets::Redactor;
pub use wire::{Request, decode};

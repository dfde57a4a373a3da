//! One module a wire protocol, as pure encode and decode, and the transports that carry them.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod backoff;
mod batch;
mod endpoint;
mod exchange;
mod fault;
mod http;
mod recorded;
mod secrets;
mod target;
mod wire;

pub use backoff::Backoff;
pub use batch::{BatchState, Batches};
pub use endpoint::{Access, Endpoint, SetupError};
pub use exchange::Exchange;
pub use fault::{Fault, FaultKind};
pub use http::{HttpTarget, http_client};
pub use recorded::{Recorded, recognize};
pub use secrets::Redactor;
pub use target::{Sending, Target};
pub use wire::{Request, decode};

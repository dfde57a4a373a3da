//! One module a wire protocol, as pure encode and decode, and the transports that carry them.
//!
//! A [`Target`] encodes a [`Request`] and sends it. What comes back is an [`Exchange`], which holds
//! the raw response and either a reply or a [`Fault`].
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod application;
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

pub use application::{AnswerLine, FillIn, ServiceTarget, read_returned};
pub use backoff::Backoff;
pub use batch::{BatchState, Batches, ResultFile, Results};
pub use endpoint::{Access, BaseUrlError, Endpoint, SetupError, SetupErrorKind, TokenError};
pub use exchange::Exchange;
pub use fault::{Fault, FaultKind};
pub use http::{HttpTarget, http_client};
pub use recorded::{Recorded, recognize, recognize_text};
pub use secrets::{Redactor, WITHHELD_EVENTS};
pub use target::{Sending, Target};
pub use wire::{Request, decode, returned_reasoning};

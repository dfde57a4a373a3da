//! The seam between the runner and whatever answers its calls.

use std::pin::Pin;
use std::time::Duration;

use crate::{Batches, Endpoint, Exchange, Request};

/// A call in flight.
pub type Sending<'a> = Pin<Box<dyn Future<Output = Exchange> + Send + 'a>>;

/// Something that answers calls, such as a provider's API or the embedded model.
///
/// Encoding and sending are apart, because the runner puts the body on record between them.
pub trait Target: Send + Sync {
    /// The body to send, with a mark for each file.
    fn encode(&self, request: &Request<'_>) -> String;

    /// Makes exactly one call, since every retry must be on record.
    fn send(&self, body: String, timeout: Duration) -> Sending<'_>;

    /// Like `send`, for a body that asks for a stream. Only a model's API is ever asked for one.
    fn stream(&self, body: String, timeout: Duration) -> Sending<'_> {
        self.send(body, timeout)
    }

    /// Where its calls go, if they go over the network.
    fn endpoint(&self) -> Option<&Endpoint> {
        None
    }

    /// Its batch API, if it has one.
    fn batches(&self, _timeout: Duration) -> Option<Batches<'_>> {
        None
    }

    /// The most calls that it can serve at once, if it knows.
    fn concurrency(&self) -> Option<u32> {
        None
    }
}

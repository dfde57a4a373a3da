//! What is recorded of one request and its answer.

use crate::{Reply, Usd};

word! {
    /// Why a call was made.
    pub enum Purpose { Trial, Repair, Preflight, Judge }
}

word! {
    pub enum CallState {
        Sent,
        Replied,
        Failed,
        /// The process died with the call in flight.
        Lost,
    }
}

/// How a call ended.
#[derive(Clone, Debug)]
pub struct CallResult {
    pub http_status: Option<u16>,
    pub request_id: Option<String>,
    /// The body as received, less any secret that it echoed.
    pub response: Option<Vec<u8>>,
    /// The reply, or why there is none.
    pub reply: Result<Reply, String>,
    /// `None` when unknown.
    pub cost: Option<Usd>,
    /// `None` for a call in a batch.
    pub latency_ms: Option<u64>,
    /// `None` unless a stream was asked for, and brought a token.
    pub first_token_ms: Option<u64>,
    /// The end of what a program printed beside its answer.
    pub log: Option<String>,
}

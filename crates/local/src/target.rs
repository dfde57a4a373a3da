//! The engine as a target of a run's calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repeval_core::Api;
use repeval_provider::{Exchange, Fault, FaultKind, Request, Sending, Target, decode};

use crate::engine::Engine;
use crate::error::CallError;
use crate::{LoadError, Weights};

/// With so many, the arithmetic takes longer than fetching the weights, so more would gain little.
const CALLS_AT_ONCE: u32 = 8;

/// A model that is loaded, and answers calls in this process.
pub struct EmbeddedModel {
    engine: Arc<Engine>,
}

impl EmbeddedModel {
    pub fn load(weights: &Weights) -> Result<Self, LoadError> {
        let engine = Arc::new(Engine::load(weights)?);
        Ok(Self { engine })
    }

    async fn exchange(&self, body: String, timeout: Duration) -> Exchange {
        let started = Instant::now();
        let outcome = self.engine.clone().complete(&body, timeout).await;
        let latency = Some(started.elapsed());
        match outcome {
            Ok(response) => Exchange {
                http_status: None,
                request_id: None,
                reply: decode(Api::Chat, 200, response.as_bytes()),
                response: Some(response.into_bytes()),
                latency,
                first_token: None,
                log: None,
            },
            Err(error) => Exchange {
                latency,
                ..Exchange::failed(fault_of(error, timeout))
            },
        }
    }
}

impl Target for EmbeddedModel {
    fn encode(&self, request: &Request<'_>) -> String {
        request.encode()
    }

    fn send(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.exchange(body, timeout))
    }

    fn concurrency(&self) -> Option<u32> {
        Some(CALLS_AT_ONCE)
    }
}

fn fault_of(error: CallError, timeout: Duration) -> Fault {
    let kind = match error {
        CallError::Timeout => return Fault::timeout(timeout),
        CallError::BadRequest(_) | CallError::UnsupportedSchema(_) => FaultKind::Rejected,
        CallError::PromptTooLong { .. } => FaultKind::PromptRejected,
        CallError::GrammarFailed(_) | CallError::Crashed => FaultKind::Unusable,
    };
    Fault::new(kind, error.to_string())
}

//! The engine as a target of a run's calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repeval_core::Api;
use repeval_provider::{Exchange, Fault, FaultKind, Request, Sending, Target, decode};

use crate::engine::Engine;
use crate::error::CallError;
use crate::{LoadError, Weights};

/// A model that is loaded, and answers calls in this process.
pub struct EmbeddedModel {
    engine: Arc<Engine>,
}

impl EmbeddedModel {
    pub fn load(weights: &Weights) -> Result<Self, LoadError> {
        let engine = Arc::new(Engine::load(weights)?);
        Ok(Self { engine })
    }

    async fn generate(&self, body: String, timeout: Duration) -> Result<String, CallError> {
        let engine = self.engine.clone();
        tokio::task::spawn_blocking(move || engine.complete(&body, timeout)).await?
    }

    async fn exchange(&self, body: String, timeout: Duration) -> Exchange {
        let started = Instant::now();
        let outcome = self.generate(body, timeout).await;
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

    /// One generation already uses every core.
    fn concurrency(&self) -> Option<u32> {
        Some(1)
    }
}

fn fault_of(error: CallError, timeout: Duration) -> Fault {
    let kind = match error {
        CallError::Timeout => return Fault::timeout(timeout),
        CallError::BadRequest(_) | CallError::UnsupportedSchema(_) => FaultKind::Rejected,
        CallError::PromptTooLong { .. } => FaultKind::PromptRejected,
        CallError::GrammarFailed(_) | CallError::Arithmetic(_) | CallError::Crashed(_) => {
            FaultKind::Unusable
        }
    };
    Fault::new(kind, error.to_string())
}

//! The engine as a target of a run's calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use repeval_core::Api;
use repeval_provider::{Exchange, Fault, FaultKind, Request, Sending, Target, decode};

use crate::engine::{CallError, Engine};
use crate::{LoadError, Weights};

pub struct EmbeddedModel {
    engine: Arc<Engine>,
}

impl EmbeddedModel {
    pub fn load(weights: &Weights) -> Result<Self, LoadError> {
        let engine = Arc::new(Engine::load(weights)?);
        Ok(Self { engine })
    }

    async fn generate(&self, body: String, timeout: Duration) -> Result<String, Fault> {
        let engine = self.engine.clone();
        let outcome = tokio::task::spawn_blocking(move || engine.complete(&body, timeout))
            .await
            .unwrap_or_else(|error| Err(CallError::Failed(error.to_string())));
        outcome.map_err(|error| match error {
            CallError::Timeout => Fault::timeout(timeout),
            CallError::Rejected(message) => Fault::new(FaultKind::Rejected, message),
            CallError::Failed(message) => Fault::new(FaultKind::Unusable, message),
        })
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
            },
            Err(fault) => Exchange {
                latency,
                ..Exchange::failed(fault)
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

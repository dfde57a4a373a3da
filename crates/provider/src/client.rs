//! Sends an encoded request to a model, over HTTP or in process, and decodes what comes back.

use std::time::{Duration, Instant};

use repeval_core::{Api, CallResult, Model, Price, Reply, Stop, Usd};

use crate::http::Http;
use crate::{Batches, Endpoint, Fault, FaultKind, Redactor, SetupError, decode};

pub struct Client {
    api: Api,
    transport: Transport,
}

enum Transport {
    Http(Box<Http>),
    #[cfg(feature = "local")]
    Local(std::sync::Arc<repeval_local::Engine>),
}

/// One call, as it happened.
pub struct Exchange {
    pub http_status: Option<u16>,
    pub request_id: Option<String>,
    pub response: Option<Vec<u8>>,
    pub reply: Result<Reply, Fault>,
    /// `None` for a call in a batch.
    pub latency: Option<Duration>,
}

/// As much as a transport got before it finished or failed.
#[derive(Default)]
pub(crate) struct Received {
    pub(crate) status: Option<u16>,
    pub(crate) request_id: Option<String>,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) should_retry: Option<bool>,
    pub(crate) body: Vec<u8>,
    pub(crate) fault: Option<Fault>,
}

impl Received {
    pub(crate) fn timeout(limit: Duration) -> Fault {
        Fault::new(
            FaultKind::Timeout,
            format!(
                "no whole response within {} s (`timeout_s`)",
                limit.as_secs_f64()
            ),
        )
    }
}

impl Client {
    pub fn http(model: &Model, endpoint: Endpoint) -> Result<Self, SetupError> {
        let http = Http::new(endpoint).map_err(|message| SetupError {
            model: model.name.clone(),
            message,
        })?;
        Ok(Self {
            api: model.provider.dialect().api,
            transport: Transport::Http(Box::new(http)),
        })
    }

    #[cfg(feature = "local")]
    pub fn local(engine: repeval_local::Engine) -> Self {
        Self {
            api: Api::Chat,
            transport: Transport::Local(engine.into()),
        }
    }

    /// `None` for the embedded model.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        match &self.transport {
            Transport::Http(http) => Some(&http.endpoint),
            #[cfg(feature = "local")]
            Transport::Local(_) => None,
        }
    }

    /// `None` for the embedded model.
    pub fn batches(&self, timeout: Duration) -> Option<Batches<'_>> {
        match &self.transport {
            Transport::Http(http) => Some(Batches {
                api: self.api,
                http,
                timeout,
            }),
            #[cfg(feature = "local")]
            Transport::Local(_) => None,
        }
    }

    pub fn redactor(&self) -> Option<&Redactor> {
        self.endpoint().map(|endpoint| &endpoint.redactor)
    }

    pub async fn send(&self, body: String, timeout: Duration) -> Exchange {
        let started = Instant::now();
        let received = match &self.transport {
            Transport::Http(http) => http.post(body, timeout).await,
            #[cfg(feature = "local")]
            Transport::Local(engine) => generate(engine.clone(), body, timeout).await,
        };
        let latency = Some(started.elapsed());
        let reply = match received.fault {
            Some(fault) => Err(fault),
            None => decode(self.api, received.status.unwrap_or(200), &received.body),
        };
        let reply = reply.map_err(|fault| Fault {
            kind: match (received.should_retry, fault.kind) {
                (Some(false), FaultKind::RateLimited) => FaultKind::QuotaSpent,
                (Some(true), FaultKind::Rejected) => FaultKind::Transient,
                (_, kind) => kind,
            },
            retry_after: received.retry_after.or(fault.retry_after),
            is_final: received.should_retry == Some(false),
            ..fault
        });
        let response =
            (received.status.is_some() || !received.body.is_empty()).then_some(received.body);
        let http_status = received.status.filter(|_| self.endpoint().is_some());
        Exchange {
            http_status,
            request_id: received.request_id,
            response,
            reply,
            latency,
        }
    }
}

impl Exchange {
    /// A call of which nothing came back.
    pub fn failed(fault: Fault) -> Self {
        Self {
            http_status: None,
            request_id: None,
            response: None,
            reply: Err(fault),
            latency: None,
        }
    }

    /// What is stored of it, and the reply or the fault.
    pub fn into_result(self, cost: Option<Usd>) -> (CallResult, Result<Reply, Fault>) {
        let Self {
            http_status,
            request_id,
            response,
            reply,
            latency,
        } = self;
        let (stored, latency_ms) = (
            reply.clone().map_err(|fault| fault.message),
            latency.map(|latency| latency.as_millis() as u64),
        );
        (
            CallResult {
                http_status,
                request_id,
                response,
                reply: stored,
                cost,
                latency_ms,
            },
            reply,
        )
    }
    /// The provider's figure, else the tokens at `price`, else unknown. A refusal before any generation is free.
    pub fn cost(&self, price: Option<&Price>) -> Option<Usd> {
        let (reported, usage, may_be_billed) = match &self.reply {
            Ok(reply) => {
                let is_blocked_prompt = reply.stop == Stop::Filtered
                    && self.http_status.is_some_and(|status| status >= 400);
                (
                    reply.reported_cost,
                    reply.usage.as_ref(),
                    !is_blocked_prompt,
                )
            }
            Err(fault) => (
                fault.reported_cost,
                fault.usage.as_deref(),
                fault.may_be_billed,
            ),
        };
        let is_free = !may_be_billed || price == Some(&Price::default());
        reported
            .or_else(|| Some(price?.cost(usage?)))
            .or(is_free.then_some(Usd::ZERO))
    }
}

#[cfg(feature = "local")]
async fn generate(
    engine: std::sync::Arc<repeval_local::Engine>,
    body: String,
    timeout: Duration,
) -> Received {
    use repeval_local::CallError;
    let outcome = tokio::task::spawn_blocking(move || engine.complete(&body, timeout)).await;
    let fault = match outcome.unwrap_or_else(|error| Err(CallError::Failed(error.to_string()))) {
        Ok(body) => {
            return Received {
                body: body.into_bytes(),
                ..Received::default()
            };
        }
        Err(CallError::Timeout) => Received::timeout(timeout),
        Err(CallError::Rejected(message)) => Fault::new(FaultKind::Rejected, message),
        Err(CallError::Failed(message)) => Fault::new(FaultKind::Unusable, message),
    };
    Received {
        fault: Some(fault),
        ..Received::default()
    }
}

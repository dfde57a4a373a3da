//! A provider's API as a target: one request, under a deadline and a cap on the body, with no retry and no redirect.

use std::error::Error;
use std::time::{Duration, Instant};

use repeval_core::{Api, Model, Reply};
use reqwest::header::HeaderMap;

use crate::backoff::refuse_long_wait;
use crate::fault::seconds;
use crate::{
    Batches, Endpoint, Exchange, Fault, FaultKind, Request, Sending, SetupError, Target, decode,
};

pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
/// What is kept, as evidence, of a body over the cap.
const KEPT_OF_OVERSIZED: usize = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const REQUEST_ID_HEADERS: [&str; 4] = [
    "x-request-id",
    "request-id",
    "x-generation-id",
    "apim-request-id",
];

pub struct HttpTarget {
    api: Api,
    pub(crate) client: reqwest::Client,
    pub(crate) endpoint: Endpoint,
}

/// As much of a response as came before it ended or failed.
#[derive(Default)]
struct Received {
    status: Option<u16>,
    request_id: Option<String>,
    retry_after: Option<Duration>,
    should_retry: Option<bool>,
    body: Vec<u8>,
}

/// Where every HTTP client starts, since reqwest has no cryptography until it is given some.
pub fn http_client() -> reqwest::ClientBuilder {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build"
    )]
    let cryptography = rustls::crypto::ring::default_provider();
    // It fails only when an earlier call has installed it.
    let _ = cryptography.install_default();
    reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT)
}

impl HttpTarget {
    pub fn new(model: &Model, endpoint: Endpoint) -> Result<Self, SetupError> {
        let mut builder = http_client()
            .user_agent(concat!("repeval/", env!("CARGO_PKG_VERSION")))
            // A redirect would carry the key to another host, and a hidden retry would be a call off the record.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
            if endpoint.url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().map_err(|error| SetupError {
            model: model.name.clone(),
            message: format!(
                "HTTPS cannot be set up ({}); install the system's CA certificates",
                innermost_cause(&error)
            ),
        })?;
        Ok(Self {
            api: model.provider.dialect().api,
            client,
            endpoint,
        })
    }

    async fn post(&self, body: String, timeout: Duration) -> Exchange {
        let started = Instant::now();
        let mut received = Received::default();
        // One deadline for the whole call: a gateway's padding would keep a read timeout from ever firing.
        let outcome = tokio::time::timeout(timeout, self.receive(body, &mut received))
            .await
            .unwrap_or_else(|_| Err(Fault::timeout(timeout)));
        let latency = started.elapsed();

        let is_error = received.status.is_none_or(|status| status >= 300);
        received.body = self.endpoint.redactor.bytes(received.body, is_error);
        let reply = outcome
            .and_then(|status| decode(self.api, status, &received.body))
            .map_err(|fault| received.heed_headers(fault));
        received.into_exchange(reply, latency)
    }

    /// Returns the status, once the whole body is in `received`.
    async fn receive(&self, body: String, received: &mut Received) -> Result<u16, Fault> {
        let request = self
            .client
            .post(self.endpoint.url.clone())
            .headers(self.endpoint.headers.clone())
            .body(body);
        let mut response = request.send().await.map_err(|error| self.broken(error))?;
        let status = response.status().as_u16();
        let headers = response.headers();
        received.status = Some(status);
        received.retry_after = retry_after(headers);
        received.should_retry =
            header(headers, "x-should-retry").and_then(|value| value.parse().ok());
        received.request_id = REQUEST_ID_HEADERS
            .iter()
            .find_map(|name| header(headers, name))
            .map(|id| self.endpoint.redactor.text(id));
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            received.body.extend_from_slice(&chunk);
            if received.body.len() > MAX_BODY_BYTES {
                received.body.truncate(KEPT_OF_OVERSIZED);
                received.body.shrink_to_fit();
                let message = format!(
                    "the response is over {} MiB; only its start was kept",
                    MAX_BODY_BYTES >> 20
                );
                return Err(Fault::new(FaultKind::Unusable, message));
            }
        }
        Ok(status)
    }

    pub(crate) fn broken(&self, error: reqwest::Error) -> Fault {
        let (kind, what) = if error.is_connect() {
            let address = self.endpoint.base_url();
            (
                FaultKind::Unreachable,
                format!("cannot connect to {address}"),
            )
        } else {
            (FaultKind::Transient, "the connection broke".to_owned())
        };
        let message = format!("{what}: {}", innermost_cause(&error.without_url()));
        Fault::new(kind, self.endpoint.redactor.text(&message))
    }
}

impl Target for HttpTarget {
    fn encode(&self, request: &Request<'_>) -> String {
        request.encode()
    }

    fn send(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.post(body, timeout))
    }

    fn endpoint(&self) -> Option<&Endpoint> {
        Some(&self.endpoint)
    }

    fn batches(&self, timeout: Duration) -> Option<Batches<'_>> {
        Some(Batches {
            api: self.api,
            http: self,
            timeout,
        })
    }
}

impl Received {
    /// What the headers say about retrying overrules what the body suggests.
    fn heed_headers(&self, mut fault: Fault) -> Fault {
        fault.kind = match (self.should_retry, fault.kind) {
            (Some(false), FaultKind::RateLimited) => FaultKind::QuotaSpent,
            (Some(true), FaultKind::Rejected) => FaultKind::Transient,
            (_, kind) => kind,
        };
        fault.retry_after = self.retry_after.or(fault.retry_after);
        fault.is_final = self.should_retry == Some(false);
        refuse_long_wait(&mut fault);
        fault
    }

    fn into_exchange(self, reply: Result<Reply, Fault>, latency: Duration) -> Exchange {
        Exchange {
            http_status: self.status,
            request_id: self.request_id,
            response: self.status.map(|_| self.body),
            reply,
            latency: Some(latency),
        }
    }
}

/// The innermost cause says what happened; the outer ones only say where.
fn innermost_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Some(thousandfold) = header(headers, "retry-after-ms").and_then(seconds) {
        return Some(thousandfold / 1000);
    }
    let value = header(headers, "retry-after")?;
    seconds(value).or_else(|| time_until(value))
}

fn time_until(http_date: &str) -> Option<Duration> {
    let parser = jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let time = parser.parse_timestamp(http_date).ok()?;
    Duration::try_from(time.duration_since(jiff::Timestamp::now())).ok()
}

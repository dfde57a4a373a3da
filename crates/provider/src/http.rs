//! The HTTP transport: one request, under a deadline and a cap on the body, with no retry and no redirect.

use std::error::Error;
use std::time::Duration;

use reqwest::header::HeaderMap;

use crate::client::Received;
use crate::fault::seconds;
use crate::{Endpoint, Fault, FaultKind};

pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
/// What is kept, as evidence, of a body over the cap.
const KEPT_OF_OVERSIZED: usize = 64 << 10;

pub(crate) struct Http {
    pub(crate) client: reqwest::Client,
    pub(crate) endpoint: Endpoint,
}

impl Http {
    pub(crate) fn new(endpoint: Endpoint) -> Result<Self, String> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("repeval/", env!("CARGO_PKG_VERSION")))
            // A redirect would carry the key to another host, and a hidden retry would be a call off the record.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(20));
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
            if endpoint.url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().map_err(|error| {
            format!(
                "HTTPS cannot be set up ({}); install the system's CA certificates",
                causes(&error)
            )
        })?;
        Ok(Self { client, endpoint })
    }

    pub(crate) async fn post(&self, body: String, timeout: Duration) -> Received {
        let mut received = Received::default();
        // One deadline for the whole call: a gateway's padding would keep a read timeout from ever firing.
        let outcome = tokio::time::timeout(timeout, self.receive(body, &mut received)).await;
        received.fault = outcome
            .unwrap_or_else(|_| Err(Received::timeout(timeout)))
            .err();
        let is_error = received.status.is_none_or(|status| status >= 300);
        received.body = self.endpoint.redactor.bytes(received.body, is_error);
        received
    }

    async fn receive(&self, body: String, received: &mut Received) -> Result<(), Fault> {
        let request = self
            .client
            .post(self.endpoint.url.clone())
            .headers(self.endpoint.headers.clone())
            .body(body);
        let mut response = request.send().await.map_err(|error| self.broken(error))?;
        let headers = response.headers();
        received.status = Some(response.status().as_u16());
        received.retry_after = retry_after(headers);
        received.should_retry =
            header(headers, "x-should-retry").and_then(|value| value.parse().ok());
        let id_headers = [
            "x-request-id",
            "request-id",
            "x-generation-id",
            "apim-request-id",
        ];
        received.request_id = id_headers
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
        Ok(())
    }

    pub(crate) fn broken(&self, error: reqwest::Error) -> Fault {
        let (kind, what) = match error.is_connect() {
            true => (
                FaultKind::Unreachable,
                format!("cannot connect to {}", self.endpoint.base_url()),
            ),
            false => (FaultKind::Transient, "the connection broke".to_owned()),
        };
        Fault::new(
            kind,
            self.endpoint
                .redactor
                .text(&format!("{what}: {}", causes(&error.without_url()))),
        )
    }
}

/// The innermost cause says what happened; the outer ones only say where.
fn causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let until = |date: &str| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new()
            .relaxed_weekday(true)
            .parse_timestamp(date)
            .ok()?;
        Duration::try_from(time.duration_since(jiff::Timestamp::now())).ok()
    };
    let milliseconds = header(headers, "retry-after-ms")
        .and_then(seconds)
        .map(|delay| delay / 1000);
    milliseconds.or_else(|| {
        header(headers, "retry-after").and_then(|value| seconds(value).or_else(|| until(value)))
    })
}

//! A provider's API as a target: one request, under a deadline and a cap on the body, with no retry
//! and no redirect.

mod client;
mod gzip;
mod headers;

use std::error::Error;
use std::time::{Duration, Instant};

use repeval_core::{Api, Model, Reply};
use reqwest::{RequestBuilder, Response};
use secrecy::ExposeSecret;

pub use self::client::http_client;
use self::headers::RetryAdvice;
use crate::secrets::BodyKind;
use crate::wire::stream::Watch;
use crate::{
    Batches, Endpoint, Exchange, Fault, FaultKind, Request, Sending, SetupError, SetupErrorKind,
    Target, decode,
};

const MAX_BODY_MIB: usize = 32;
pub(crate) const MAX_BODY_BYTES: usize = MAX_BODY_MIB * 1024 * 1024;
/// What is kept, as evidence, of a body over the cap.
const BYTES_KEPT_OF_OVERSIZED: usize = 64 * 1024;
/// How long a response may stay open after its stream's closing event. One that ends in time leaves
/// its connection free for the next call.
const LINGERING: Duration = Duration::from_secs(1);

pub struct HttpTarget {
    pub(crate) api: Api,
    pub(crate) client: reqwest::Client,
    pub(crate) endpoint: Endpoint,
}

/// As much of a response as came before it ended or failed.
#[derive(Default)]
struct Received {
    status: Option<u16>,
    request_id: Option<String>,
    retry_advice: RetryAdvice,
    unknown_encoding: Option<&'static str>,
    body: Vec<u8>,
    /// Only where a stream was asked for.
    watch: Option<Watch>,
}

impl HttpTarget {
    pub fn new(model: &Model, endpoint: Endpoint) -> Result<Self, SetupError> {
        let client = client::for_calls(model.provider, &endpoint).map_err(|error| {
            let cause = innermost_cause(&error);
            SetupError::new(model, SetupErrorKind::Https { cause })
        })?;
        Ok(Self {
            api: model.dialect().api,
            client,
            endpoint,
        })
    }

    async fn post(&self, body: String, timeout: Duration, is_streamed: bool) -> Exchange {
        let url = if is_streamed {
            &self.endpoint.stream_url
        } else {
            &self.endpoint.url
        };
        let request = self
            .client
            .post(url.clone())
            .headers(self.endpoint.headers.clone())
            .body(body);
        let Some(command) = &self.endpoint.token_command else {
            return self.call(request, timeout, is_streamed).await;
        };
        let token = match command.token().await {
            Ok(token) => token,
            Err(error) => {
                return Exchange::failed(Fault::new(FaultKind::BadKey, error.to_string()));
            }
        };
        let request = request.bearer_auth(token.value.expose_secret());
        let mut exchange = self.call(request, timeout, is_streamed).await;
        command.learn_from(&mut exchange, &token).await;
        exchange
    }

    async fn call(
        &self,
        request: RequestBuilder,
        timeout: Duration,
        is_streamed: bool,
    ) -> Exchange {
        let watch = is_streamed.then(Watch::start);
        let read = |status, body: &[u8]| decode(self.api, status, body);
        let mut exchange = self.exchange(request, timeout, watch, read).await;
        self.endpoint.redactor().redact_across_events(&mut exchange);
        exchange
    }

    /// `read` makes a reply or a fault of the status and the whole body.
    pub(crate) async fn exchange(
        &self,
        request: RequestBuilder,
        timeout: Duration,
        watch: Option<Watch>,
        read: impl FnOnce(u16, &[u8]) -> Result<Reply, Fault>,
    ) -> Exchange {
        let started = Instant::now();
        let mut received = Received {
            watch,
            ..Received::default()
        };
        // One deadline for the whole call: a gateway's padding would keep a read timeout from ever
        // firing.
        let outcome = tokio::time::timeout(timeout, self.receive(request, &mut received))
            .await
            .unwrap_or_else(|_| Err(Fault::timeout(timeout)));
        let latency = started.elapsed();

        // A key can be found only in the inflated body.
        let inflation = received.inflate();
        let body_kind = received.body_kind();
        received.body = self.endpoint.redactor().bytes(received.body, body_kind);
        let reply = match outcome.and_then(|status| inflation.map(|()| status)) {
            Ok(status) => read(status, &received.body),
            // The generation may have ended before the connection stalled or broke.
            Err(fault) if fault.kind.is_transient() && received.has_events() => {
                read(200, &received.body).map_err(|_| fault)
            }
            Err(fault) => Err(fault),
        };
        let reply = reply.map_err(|fault| received.retry_advice.apply_to(fault));
        received.into_exchange(reply, latency)
    }

    /// Returns the status, once the whole body is in `received`.
    async fn receive(
        &self,
        request: RequestBuilder,
        received: &mut Received,
    ) -> Result<u16, Fault> {
        let network_fault = |error| self.network_fault(error);
        let mut response = request.send().await.map_err(network_fault)?;

        let status = response.status().as_u16();
        received.status = Some(status);
        received.retry_advice = RetryAdvice::read(response.status(), response.headers());
        received.unknown_encoding = headers::unknown_encoding(response.headers());
        if let Some(id) = headers::request_id(response.headers()) {
            received.request_id = Some(self.endpoint.redactor().text(id));
        }
        while let Some(chunk) = response.chunk().await.map_err(network_fault)? {
            received.add_to_body(&chunk)?;
            if received.watch.as_ref().is_some_and(Watch::is_closed) {
                let rest = tokio::time::timeout(LINGERING, received.add_rest(&mut response));
                rest.await.unwrap_or(Ok(()))?;
                break;
            }
        }
        Ok(status)
    }

    pub(crate) fn network_fault(&self, error: reqwest::Error) -> Fault {
        let error = error.without_url();
        let cause = innermost_cause(&error);
        let redactor = self.endpoint.redactor();
        if error.is_connect() {
            let message = format!("cannot connect to {}: {cause}", self.endpoint.base_url());
            return Fault::new(FaultKind::Unreachable, redactor.text(&message));
        }
        let message = format!("the connection broke: {cause}");
        Fault::new(FaultKind::Transient, redactor.text(&message))
    }
}

impl Target for HttpTarget {
    fn encode(&self, request: &Request<'_>) -> String {
        request.encode()
    }

    fn send(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.post(body, timeout, false))
    }

    fn stream(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.post(body, timeout, true))
    }

    fn endpoint(&self) -> Option<&Endpoint> {
        Some(&self.endpoint)
    }

    fn batches(&self, timeout: Duration) -> Option<Batches<'_>> {
        Some(Batches::new(self, timeout))
    }
}

impl Received {
    fn add_to_body(&mut self, chunk: &[u8]) -> Result<(), Fault> {
        self.body.extend_from_slice(chunk);
        self.keep_to_cap()?;
        if let Some(watch) = &mut self.watch {
            watch.catch_up(&self.body);
        }
        Ok(())
    }

    /// After a stream's closing event, a connection that breaks takes nothing away.
    async fn add_rest(&mut self, response: &mut Response) -> Result<(), Fault> {
        while let Ok(Some(chunk)) = response.chunk().await {
            self.add_to_body(&chunk)?;
        }
        Ok(())
    }

    fn has_events(&self) -> bool {
        self.status == Some(200) && self.last_event().is_some()
    }

    fn last_event(&self) -> Option<Duration> {
        self.watch.as_ref()?.last_event
    }

    /// An error's status speaks for it even if its body cannot be read.
    fn inflate(&mut self) -> Result<(), Fault> {
        let inflation = gzip::inflate(&mut self.body);
        self.keep_to_cap()?;
        if let BodyKind::Error = self.body_kind() {
            return Ok(());
        }
        // A proxy may undo the compression and leave the header.
        if let Some(encoding) = self.unknown_encoding
            && str::from_utf8(&self.body).is_err()
        {
            let message = format!("the response is compressed as `{encoding}`; only gzip is read");
            return Err(Fault::new(FaultKind::Unusable, message));
        }
        inflation
    }

    fn keep_to_cap(&mut self) -> Result<(), Fault> {
        if self.body.len() <= MAX_BODY_BYTES {
            return Ok(());
        }
        self.body.truncate(BYTES_KEPT_OF_OVERSIZED);
        self.body.shrink_to_fit();
        let message = format!("the response is over {MAX_BODY_MIB} MiB; only its start was kept");
        Err(Fault::new(FaultKind::Unusable, message))
    }

    fn body_kind(&self) -> BodyKind {
        match self.status {
            Some(..300) => BodyKind::Reply,
            _ => BodyKind::Error,
        }
    }

    fn into_exchange(self, reply: Result<Reply, Fault>, latency: Duration) -> Exchange {
        // An empty body is a response too, so it is the status that tells whether one came.
        let has_response = self.status.is_some();
        // A streamed reply is whole with its last event, however long the connection stays open.
        let last_event = self.last_event().filter(|_| reply.is_ok());
        Exchange {
            http_status: self.status,
            request_id: self.request_id,
            response: has_response.then_some(self.body),
            reply,
            latency: last_event.or(Some(latency)),
            first_token: self.watch.and_then(|watch| watch.first_token),
            log: None,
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

//! The user's own HTTP endpoint as a target. Unlike a provider's, its failures are results.

use std::collections::BTreeMap;
use std::time::Duration;

use repeval_core::text::ending;
use repeval_core::{Method, Model, Reply, ReplyPart, ServiceCall, json};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Url};
use serde_json::{Map, Value};

use super::read_returned;
use crate::{
    Endpoint, Exchange, Fault, FaultKind, HttpTarget, Request, Sending, SetupError, Target,
};

/// How much of the end of an error's body a fault quotes.
const QUOTED_OF_A_BODY: usize = 1000;

/// Fills in a service's templates from a [`Briefing`](repeval_core::Briefing). An error is in words
/// for the user.
pub type FillIn = Box<dyn Fn(&Map<String, Value>) -> Result<ServiceCall, String> + Send + Sync>;

pub struct ServiceTarget {
    http: HttpTarget,
    method: Method,
    fill_in: FillIn,
    pointers: BTreeMap<ReplyPart, String>,
}

impl ServiceTarget {
    pub fn new(
        model: &Model,
        endpoint: Endpoint,
        method: Method,
        fill_in: FillIn,
    ) -> Result<Self, SetupError> {
        let application = model.application.as_ref();
        Ok(Self {
            http: HttpTarget::new(model, endpoint)?,
            method,
            fill_in,
            pointers: application.map(|one| one.reply.clone()).unwrap_or_default(),
        })
    }

    async fn exchange(&self, encoded: String, timeout: Duration) -> Exchange {
        let request = match self.request(&encoded) {
            Ok(request) => request,
            Err(reason) => return Exchange::failed(Fault::new(FaultKind::Rejected, reason)),
        };
        let read = |status, body: &[u8]| {
            read_response(status, &String::from_utf8_lossy(body), &self.pointers)
        };
        let mut exchange = self.http.exchange(request, timeout, None, read).await;
        exchange.reply = exchange.reply.map_err(|fault| match fault.kind {
            FaultKind::Timeout => Fault::hang(timeout),
            FaultKind::Transient | FaultKind::Unusable => Fault {
                kind: FaultKind::TargetFailed,
                ..fault
            },
            _ => fault,
        });
        exchange
    }

    /// `encoded` is a [`ServiceCall`], or else the reason why there is none.
    fn request(&self, encoded: &str) -> Result<RequestBuilder, String> {
        let call: ServiceCall = serde_json::from_str(encoded).map_err(|_| encoded.to_owned())?;
        let endpoint = &self.http.endpoint;
        // Only the endpoint's host is known to be trusted, and a run file may be a stranger's.
        let url = Url::parse(&call.url).ok();
        let url = url.filter(|url| url.origin() == endpoint.url.origin());
        let url = url.ok_or_else(|| format!("the URL leads away from {}", endpoint.base_url()))?;

        let mut headers = endpoint.headers.clone();
        for (name, value) in &call.headers {
            let forbidden = || format!("the header `{name}` has a character that HTTP forbids");
            let name = HeaderName::try_from(name).map_err(|_| forbidden())?;
            let value = HeaderValue::from_str(value).map_err(|_| forbidden())?;
            headers.insert(name, value);
        }
        let method = match self.method {
            Method::Post => reqwest::Method::POST,
            Method::Put => reqwest::Method::PUT,
            Method::Patch => reqwest::Method::PATCH,
            Method::Get => reqwest::Method::GET,
        };
        let request = self.http.client.request(method, url).headers(headers);
        Ok(request.body(call.body.unwrap_or_default()))
    }
}

impl Target for ServiceTarget {
    fn encode(&self, request: &Request<'_>) -> String {
        match (self.fill_in)(&request.briefing()) {
            Ok(call) => json::to_text(&call),
            Err(reason) => reason,
        }
    }

    fn send(&self, body: String, timeout: Duration) -> Sending<'_> {
        Box::pin(self.exchange(body, timeout))
    }

    fn endpoint(&self) -> Option<&Endpoint> {
        Some(&self.http.endpoint)
    }
}

pub(super) fn read_response(
    status: u16,
    body: &str,
    pointers: &BTreeMap<ReplyPart, String>,
) -> Result<Reply, Fault> {
    let kind = match status {
        ..300 => return read_returned(body, pointers),
        300..400 => FaultKind::Redirected,
        401 => FaultKind::BadKey,
        407 => FaultKind::ProxyRefused,
        429 => FaultKind::RateLimited,
        400..500 => FaultKind::Rejected,
        500.. => FaultKind::TargetFailed,
    };
    let quote = ending(body.trim(), QUOTED_OF_A_BODY);
    let words = Vec::from_iter(quote.split_whitespace()).join(" ");
    Err(Fault::new(kind, format!("HTTP {status}: {words}")))
}

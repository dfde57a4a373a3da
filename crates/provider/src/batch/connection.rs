//! HTTP requests to a batch API, with the model's credentials and a deadline for each step.

use std::time::Duration;

use repeval_core::json;
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::Value;

use crate::http::{HttpTarget, MAX_BODY_BYTES};
use crate::secrets::BodyKind;
use crate::wire::fields::text;
use crate::{Fault, FaultKind, Redactor, decode};

/// A batch may be 256 MB, on a slow line.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(super) struct Connection<'a> {
    pub(super) http: &'a HttpTarget,
    /// For every step but an upload.
    pub(super) timeout: Duration,
}

impl<'a> Connection<'a> {
    /// Where a single call goes.
    pub(super) fn call_url(self) -> &'a Url {
        &self.http.endpoint.url
    }

    pub(super) fn redactor(self) -> &'a Redactor {
        self.http.endpoint.redactor()
    }

    /// A request with the model's headers, except for the type of its body.
    pub(super) fn request(self, method: Method, url: Url) -> RequestBuilder {
        let mut headers = self.http.endpoint.headers.clone();
        headers.remove("content-type");
        self.http.client.request(method, url).headers(headers)
    }

    /// Sends a request that creates a file or a batch, and returns its id.
    pub(super) async fn create(self, request: RequestBuilder) -> Result<String, Fault> {
        let response = self.send(request, UPLOAD_TIMEOUT).await?;
        let created = self.read_json(response).await?;
        text(&created["id"]).ok_or_else(|| {
            let message = format!("the batch API gave no id: {}", json::brief(&created));
            Fault::new(FaultKind::Transient, message)
        })
    }

    /// The response, with its body still to be read.
    pub(super) async fn get(self, url: Url) -> Result<Response, Fault> {
        let request = self.request(Method::GET, url);
        self.send(request, self.timeout).await
    }

    pub(super) async fn get_json(self, url: Url) -> Result<Value, Fault> {
        let response = self.get(url).await?;
        self.read_json(response).await
    }

    /// Adds the next chunk of the body to `buffer`. Returns false at the body's end.
    pub(super) async fn read_chunk(
        self,
        response: &mut Response,
        buffer: &mut Vec<u8>,
    ) -> Result<bool, Fault> {
        let Some(chunk) = self.within(self.timeout, response.chunk()).await? else {
            return Ok(false);
        };
        buffer.extend_from_slice(&chunk);
        Ok(true)
    }

    /// Any status but success is a fault.
    async fn send(self, request: RequestBuilder, timeout: Duration) -> Result<Response, Fault> {
        let response = self.within(timeout, request.send()).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        let body = self.read_body(response, BodyKind::Error).await?;
        match decode(self.http.api, status, &body) {
            Err(fault) => Err(fault),
            // An error that would be a model's outcome in a single call is none here.
            Ok(_) => Err(Fault::new(FaultKind::Rejected, format!("HTTP {status}"))),
        }
    }

    async fn read_json(self, response: Response) -> Result<Value, Fault> {
        let body = self.read_body(response, BodyKind::Reply).await?;
        serde_json::from_slice(&body)
            .map_err(|_| Fault::new(FaultKind::Transient, "the batch API's answer is not JSON"))
    }

    async fn read_body(self, response: Response, kind: BodyKind) -> Result<Vec<u8>, Fault> {
        let body = self.within(self.timeout, read_up_to_cap(response)).await?;
        Ok(self.redactor().bytes(body, kind))
    }

    async fn within<T>(
        self,
        timeout: Duration,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Fault> {
        match tokio::time::timeout(timeout, step).await {
            Ok(outcome) => outcome.map_err(|error| self.http.network_fault(error)),
            Err(_) => Err(Fault::timeout(timeout)),
        }
    }
}

async fn read_up_to_cap(mut response: Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() >= MAX_BODY_BYTES {
            break;
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

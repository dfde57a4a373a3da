//! The batch APIs of OpenAI and Anthropic: submit, find again, poll, and read the results.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use repeval_core::{Api, json};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::{Value, json};

use crate::http::{HttpTarget, MAX_BODY_BYTES};
use crate::wire::{items, text};
use crate::{Exchange, Fault, FaultKind, decode, recognize};

/// A batch may be 256 MB, on a slow line.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(3600);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(10);
const MAX_LISTED_PAGES: usize = 20;

#[derive(Clone, Copy)]
pub struct Batches<'a> {
    pub(crate) api: Api,
    pub(crate) http: &'a HttpTarget,
    pub(crate) timeout: Duration,
}

pub enum BatchState {
    Running,
    Ended {
        results: Vec<ResultFile>,
        /// What became of a call that is not among the results.
        otherwise: Fault,
    },
}

pub struct ResultFile(Url);

/// A file of results, read as it arrives.
pub struct Results<'a> {
    batches: Batches<'a>,
    response: Response,
    unread: Vec<u8>,
}

impl<'a> Batches<'a> {
    /// One call, as a batch holds it.
    pub fn item(self, custom_id: &str, body: &str) -> String {
        match self.api {
            Api::Anthropic => format!(r#"{{"custom_id":"{custom_id}","params":{body}}}"#),
            _ => format!(
                r#"{{"custom_id":"{custom_id}","method":"POST","url":"{}","body":{body}}}"#,
                self.route()
            ),
        }
    }

    fn route(self) -> &'static str {
        if self.api == Api::Responses {
            "/v1/responses"
        } else {
            "/v1/chat/completions"
        }
    }

    /// Returns the provider's id for the batch. `token` is ours.
    pub async fn submit(self, token: &str, items: Vec<String>) -> Result<String, Fault> {
        let body = if self.api == Api::Anthropic {
            format!(r#"{{"requests":[{}]}}"#, { items }.join(","))
        } else {
            let lines = Part::text({ items }.join("\n") + "\n").file_name(format!("{token}.jsonl"));
            let form = Form::new().text("purpose", "batch").part("file", lines);
            let uploaded = self
                .fetch(
                    self.request(Method::POST, self.url(&["files"]))
                        .multipart(form),
                    UPLOAD_TIMEOUT,
                )
                .await;
            // A file alone starts nothing.
            let file = uploaded
                .and_then(|file| id_of(&file))
                .map_err(|fault| Fault {
                    may_be_billed: false,
                    ..fault
                })?;
            json::to_text(
                &json!({ "input_file_id": file, "endpoint": self.route(), "completion_window": "24h", "metadata": { "repeval": token } }),
            )
        };
        let request = self
            .request(Method::POST, self.url(&["batches"]))
            .header("content-type", "application/json");
        id_of(&self.fetch(request.body(body), UPLOAD_TIMEOUT).await?)
    }

    /// The ids of the batches that may be one whose submission was never confirmed. Anthropic's carry no mark of ours,
    /// so only their results can tell.
    pub async fn find(
        self,
        token: &str,
        submitted: Timestamp,
        calls: usize,
    ) -> Result<Vec<String>, Fault> {
        let is_older = |batch: &Value| {
            let created = &batch["created_at"];
            let created = created.as_i64().map_or_else(
                || text(created)?.parse().ok(),
                |second| Timestamp::from_second(second).ok(),
            );
            created.is_some_and(|created| submitted.duration_since(created) > CLOCK_SKEW)
        };
        let may_be_it = |batch: &&Value| match self.api {
            Api::Anthropic => {
                let counts = batch["request_counts"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter_map(|(_, count)| count.as_u64());
                counts.fold(0, u64::saturating_add) == calls as u64 && !is_older(batch)
            }
            _ => batch["metadata"]["repeval"] == token,
        };
        let (mut found, mut after) = (Vec::new(), None::<String>);
        for _ in 0..MAX_LISTED_PAGES {
            let mut url = self.url(&["batches"]);
            let cursor = after.map(|id| {
                (
                    if self.api == Api::Anthropic {
                        "after_id"
                    } else {
                        "after"
                    },
                    id,
                )
            });
            url.query_pairs_mut()
                .append_pair("limit", "100")
                .extend_pairs(cursor);
            let page = self
                .fetch(self.request(Method::GET, url), self.timeout)
                .await?;
            found.extend(
                items(&page["data"])
                    .filter(may_be_it)
                    .filter_map(|batch| text(&batch["id"])),
            );
            after = items(&page["data"])
                .last()
                .filter(|last| page["has_more"] == true && !is_older(last))
                .and_then(|last| text(&last["id"]));
            if after.is_none() {
                break;
            }
        }
        Ok(found)
    }

    pub async fn poll(self, id: &str) -> Result<BatchState, Fault> {
        let batch = self
            .fetch(
                self.request(Method::GET, self.url(&["batches", id])),
                self.timeout,
            )
            .await?;
        let missing = Fault::new(FaultKind::Unusable, "the batch's results lack this call");
        if self.api == Api::Anthropic {
            // The key goes along, so another host's address is not followed.
            let usual = self.url(&["batches", id, "results"]);
            let stated = text(&batch["results_url"])
                .and_then(|url| Url::parse(&url).ok())
                .filter(|url| url.origin() == usual.origin());
            let results = vec![ResultFile(stated.unwrap_or(usual))];
            return Ok(if batch["processing_status"] == "ended" {
                BatchState::Ended {
                    results,
                    otherwise: missing,
                }
            } else {
                BatchState::Running
            });
        }
        let otherwise = match batch["status"].as_str() {
            Some("completed") => missing,
            Some(status @ ("failed" | "expired" | "cancelled")) => {
                let reason = text(&batch["errors"]["data"][0]["message"])
                    .map_or(String::new(), |reason| format!(": {reason}"));
                Fault {
                    may_be_billed: false,
                    ..Fault::new(
                        FaultKind::Unusable,
                        format!("the batch ended as {status}{reason}"),
                    )
                }
            }
            _ => return Ok(BatchState::Running),
        };
        let files = ["output_file_id", "error_file_id"]
            .into_iter()
            .filter_map(|key| text(&batch[key]));
        Ok(BatchState::Ended {
            results: files
                .map(|file| ResultFile(self.url(&["files", &file, "content"])))
                .collect(),
            otherwise,
        })
    }

    pub async fn results(self, file: &ResultFile) -> Result<Results<'a>, Fault> {
        let response = self
            .send(self.request(Method::GET, file.0.clone()), self.timeout)
            .await?;
        Ok(Results {
            batches: self,
            response,
            unread: Vec::new(),
        })
    }

    fn url(self, path: &[&str]) -> Url {
        let mut url = self.http.endpoint.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            match self.api {
                Api::Anthropic => &mut segments,
                Api::Responses => segments.pop(),
                _ => segments.pop().pop(),
            }
            .extend(path);
        }
        url
    }

    fn request(self, method: Method, url: Url) -> RequestBuilder {
        let mut headers = self.http.endpoint.headers.clone();
        headers.remove("content-type");
        self.http.client.request(method, url).headers(headers)
    }

    /// Any status but success is a fault.
    async fn send(self, request: RequestBuilder, timeout: Duration) -> Result<Response, Fault> {
        let response = self.within(timeout, request.send()).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, body) = (response.status().as_u16(), self.body(response).await?);
        Err(decode(self.api, status, &body)
            .err()
            .unwrap_or_else(|| Fault::new(FaultKind::Rejected, format!("HTTP {status}"))))
    }

    async fn fetch(self, request: RequestBuilder, timeout: Duration) -> Result<Value, Fault> {
        let body = self.body(self.send(request, timeout).await?).await?;
        serde_json::from_slice(&body)
            .map_err(|_| Fault::new(FaultKind::Transient, "the batch API's answer is not JSON"))
    }

    async fn body(self, mut response: Response) -> Result<Vec<u8>, Fault> {
        let mut body = Vec::new();
        let read = async {
            while let Some(chunk) = response
                .chunk()
                .await?
                .filter(|_| body.len() < MAX_BODY_BYTES)
            {
                body.extend_from_slice(&chunk);
            }
            Ok(())
        };
        self.within(self.timeout, read).await?;
        Ok(self
            .http
            .endpoint
            .redactor
            .bytes(body, !response.status().is_success()))
    }

    async fn within<T>(
        self,
        timeout: Duration,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Fault> {
        let outcome = tokio::time::timeout(timeout, step)
            .await
            .map_err(|_| Fault::timeout(timeout))?;
        outcome.map_err(|error| self.http.broken(error))
    }
}

fn id_of(created: &Value) -> Result<String, Fault> {
    text(&created["id"]).ok_or_else(|| {
        Fault::new(
            FaultKind::Transient,
            format!("the batch API gave no id: {}", json::brief(created)),
        )
    })
}

impl Results<'_> {
    /// The next result, with its `custom_id`. A line that is none is passed over, and its call is then missing.
    pub async fn next(&mut self) -> Result<Option<(String, Exchange)>, Fault> {
        while let Some(line) = self.line().await? {
            let line = self.batches.http.endpoint.redactor.bytes(line, false);
            let value: Value =
                serde_json::from_str(&json::mend_surrogates(&String::from_utf8_lossy(&line)))
                    .unwrap_or_default();
            let Some((id, recorded)) = text(&value["custom_id"]).zip(recognize(&value)) else {
                continue;
            };
            let (response, was_run) = (
                &value["response"],
                value["response"].is_object() || value["result"]["type"] == "succeeded",
            );
            let exchange = Exchange {
                http_status: response["status_code"]
                    .as_u64()
                    .and_then(|status| status.try_into().ok()),
                request_id: text(&response["request_id"]),
                response: Some(line),
                reply: recorded.reply.map_err(|fault| Fault {
                    may_be_billed: fault.may_be_billed && was_run,
                    ..fault
                }),
                latency: None,
            };
            return Ok(Some((id, exchange)));
        }
        Ok(None)
    }

    async fn line(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let mut searched = 0;
        loop {
            let end = self.unread[searched..]
                .iter()
                .position(|byte| *byte == b'\n')
                .map(|offset| searched + offset);
            if let Some(end) =
                end.or((self.unread.len() > MAX_BODY_BYTES).then(|| self.unread.len() - 1))
            {
                return Ok(Some(self.unread.drain(..=end).take(end).collect()));
            }
            searched = self.unread.len();
            match self
                .batches
                .within(self.batches.timeout, self.response.chunk())
                .await?
            {
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None => {
                    return Ok(
                        Some(std::mem::take(&mut self.unread)).filter(|rest| !rest.is_empty())
                    );
                }
            }
        }
    }
}

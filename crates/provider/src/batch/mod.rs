//! A provider's batch API: submit a batch, find it again, poll it, and read its results.
//!
//! This file has the steps that every vendor shares. Each vendor's own forms are in its module.

mod anthropic;
mod connection;
mod openai;
mod results;
mod state;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use repeval_core::Api;
use reqwest::{Method, Url};
use serde_json::Value;

use self::connection::Connection;
pub(crate) use self::results::read_result;
pub use self::results::{ResultFile, Results};
pub use self::state::BatchState;
use crate::Fault;
use crate::http::HttpTarget;
use crate::wire::fields::{items, text};

/// How far the provider's clock may be behind ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(10);
const BATCHES_PER_PAGE: &str = "100";
const MAX_LISTED_PAGES: usize = 20;

/// The batch API of one model's provider.
#[derive(Clone, Copy)]
pub struct Batches<'a> {
    vendor: Vendor,
    connection: Connection<'a>,
}

#[derive(Clone, Copy)]
enum Vendor {
    Anthropic,
    Openai,
}

impl<'a> Batches<'a> {
    pub(crate) fn new(http: &'a HttpTarget, timeout: Duration) -> Self {
        let vendor = match http.api {
            Api::Anthropic => Vendor::Anthropic,
            _ => Vendor::Openai,
        };
        Self {
            vendor,
            connection: Connection { http, timeout },
        }
    }

    /// One call, as a batch holds it.
    pub fn item(self, custom_id: &str, body: &str) -> String {
        match self.vendor {
            Vendor::Anthropic => anthropic::item(custom_id, body),
            Vendor::Openai => openai::item(self.connection, custom_id, body),
        }
    }

    /// Returns the provider's id for the batch. `token` is ours.
    pub async fn submit(self, token: &str, items: Vec<String>) -> Result<String, Fault> {
        let body = match self.vendor {
            Vendor::Anthropic => anthropic::submission(items),
            Vendor::Openai => {
                let file_id = openai::upload(self.connection, token, items).await?;
                openai::submission(self.connection, token, &file_id)
            }
        };
        let request = self
            .connection
            .request(Method::POST, self.url(&["batches"]))
            .header("content-type", "application/json")
            .body(body);
        self.connection.create(request).await
    }

    /// The ids of the batches that may be one whose submission was never confirmed.
    /// Anthropic's carry no mark of ours, so only their results can tell.
    pub async fn find(
        self,
        token: &str,
        submitted: Timestamp,
        calls: usize,
    ) -> Result<Vec<String>, Fault> {
        let mut found = Vec::new();
        let mut after = None;
        for _ in 0..MAX_LISTED_PAGES {
            let page = self.list(after.as_deref()).await?;
            for batch in items(&page["data"]) {
                let may_be_ours = match self.vendor {
                    Vendor::Anthropic => {
                        anthropic::call_count(batch) == calls as u64 && !is_older(batch, submitted)
                    }
                    Vendor::Openai => openai::has_token(batch, token),
                };
                if may_be_ours && let Some(id) = text(&batch["id"]) {
                    found.push(id);
                }
            }
            after = next_cursor(&page, submitted);
            if after.is_none() {
                break;
            }
        }
        Ok(found)
    }

    pub async fn poll(self, id: &str) -> Result<BatchState, Fault> {
        let batch = self.connection.get_json(self.url(&["batches", id])).await?;
        Ok(match self.vendor {
            Vendor::Anthropic => anthropic::state(self.connection, id, &batch),
            Vendor::Openai => openai::state(self.connection, &batch),
        })
    }

    pub async fn results(self, file: &ResultFile) -> Result<Results<'a>, Fault> {
        Results::open(self.connection, file).await
    }

    /// One page of the account's batches, newest first, from the one after the id `after`.
    async fn list(self, after: Option<&str>) -> Result<Value, Fault> {
        let mut url = self.url(&["batches"]);
        url.query_pairs_mut().append_pair("limit", BATCHES_PER_PAGE);
        if let Some(id) = after {
            let parameter = match self.vendor {
                Vendor::Anthropic => anthropic::CURSOR_PARAMETER,
                Vendor::Openai => openai::CURSOR_PARAMETER,
            };
            url.query_pairs_mut().append_pair(parameter, id);
        }
        self.connection.get_json(url).await
    }

    fn url(self, path: &[&str]) -> Url {
        match self.vendor {
            Vendor::Anthropic => anthropic::url(self.connection, path),
            Vendor::Openai => openai::url(self.connection, path),
        }
    }
}

/// The id after which the next page starts, unless that page cannot hold the batch that is sought.
fn next_cursor(page: &Value, submitted: Timestamp) -> Option<String> {
    let last = items(&page["data"]).last()?;
    if page["has_more"] != true || is_older(last, submitted) {
        return None;
    }
    text(&last["id"])
}

fn is_older(batch: &Value, submitted: Timestamp) -> bool {
    created_at(batch).is_some_and(|created| submitted.duration_since(created) > CLOCK_SKEW)
}

/// OpenAI gives the time in seconds, and Anthropic as text.
fn created_at(batch: &Value) -> Option<Timestamp> {
    let created = &batch["created_at"];
    match created.as_i64() {
        Some(second) => Timestamp::from_second(second).ok(),
        None => created.as_str()?.parse().ok(),
    }
}

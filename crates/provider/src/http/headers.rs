//! What a response's headers say: the provider's id for the call, and whether and when to retry.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use crate::backoff::refuse_long_wait;
use crate::wire::fields::seconds;
use crate::{Fault, FaultKind};

/// The first that is present wins.
const REQUEST_ID_HEADERS: [&str; 5] = [
    "x-request-id",
    "request-id",
    "x-generation-id",
    "apim-request-id",
    "x-amzn-requestid",
];

#[derive(Default)]
pub(super) struct RetryAdvice {
    should_retry: Option<bool>,
    wait: Option<Duration>,
    is_too_many_requests: bool,
    limit_reset: Option<String>,
    limit_remaining: Option<String>,
}

impl RetryAdvice {
    pub(super) fn read(status: StatusCode, headers: &HeaderMap) -> Self {
        Self {
            should_retry: header(headers, "x-should-retry").and_then(|value| value.parse().ok()),
            wait: retry_after(headers),
            is_too_many_requests: status == StatusCode::TOO_MANY_REQUESTS,
            limit_reset: header(headers, "x-ratelimit-reset").map(str::to_owned),
            limit_remaining: header(headers, "x-ratelimit-remaining").map(str::to_owned),
        }
    }

    /// What the headers say about retrying overrules what the body suggests.
    pub(super) fn apply_to(&self, mut fault: Fault) -> Fault {
        fault.kind = match (self.should_retry, fault.kind) {
            (Some(false), FaultKind::RateLimited) if self.is_too_many_requests => {
                FaultKind::QuotaSpent
            }
            (Some(false), FaultKind::RateLimited) => FaultKind::Transient,
            (Some(true), FaultKind::Rejected) => FaultKind::Transient,
            (_, kind) => kind,
        };
        fault.retry_after = self.wait.or(fault.retry_after);
        fault.note_reset(self.limit_reset.as_deref(), self.limit_remaining.as_deref());
        fault.is_final = self.should_retry == Some(false);
        refuse_long_wait(&mut fault);
        fault
    }
}

pub(super) fn request_id(headers: &HeaderMap) -> Option<&str> {
    REQUEST_ID_HEADERS
        .iter()
        .find_map(|name| header(headers, name))
}

/// A compression that cannot be undone.
pub(super) fn unknown_encoding(headers: &HeaderMap) -> Option<&'static str> {
    let encoding = header(headers, "content-encoding")?;
    ["br", "zstd", "deflate"]
        .into_iter()
        .find(|name| encoding.eq_ignore_ascii_case(name))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    // Milliseconds that are read as seconds are a thousand times too long.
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

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

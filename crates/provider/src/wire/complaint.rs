//! Reads an error body, whichever vendor's form it has, as a fault or as the model's own outcome.

use std::time::Duration;

use repeval_core::text::excerpt;
use repeval_core::{Reply, Stop, json};
use serde_json::Value;

use super::error_forms as forms;
use super::fields::{items, seconds, text};
use crate::{Fault, FaultKind};

/// How much of the provider's message is quoted in a fault.
const QUOTED_MESSAGE_LENGTH: usize = 600;
/// How much of what a gateway's upstream said is quoted after it.
const QUOTED_UPSTREAM_LENGTH: usize = 300;

/// What a provider says went wrong.
struct Complaint<'a> {
    error: &'a Value,
    message: String,
    /// A gateway's own message only says that its upstream failed. This is what the upstream said.
    upstream_message: Option<String>,
    /// Both messages in lower case, to search for phrases.
    wording: String,
    /// Every code, type and reason that it gives, in lower case.
    codes: Vec<String>,
}

/// `holder` has the error under `error`, or is the error itself.
pub(super) fn classify(http_status: u16, holder: &Value) -> Result<Reply, Fault> {
    let complaint = Complaint::read(holder);
    match complaint.model_outcome() {
        Some(reply) => Ok(reply),
        None => Err(complaint.fault(http_status)),
    }
}

pub(super) fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

impl<'a> Complaint<'a> {
    fn read(holder: &'a Value) -> Self {
        let error = match &holder["error"] {
            inner @ Value::Object(_) => inner,
            _ => holder,
        };
        let message = message_of(error, holder);
        let upstream_message = text(&error["metadata"]["raw"]);
        let upstream_wording = upstream_message.as_deref().unwrap_or_default();
        Self {
            error,
            wording: format!("{message} {upstream_wording}").to_lowercase(),
            message,
            upstream_message,
            codes: codes_of(error),
        }
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.wording.contains(phrase))
    }

    /// Errors that report what the model did. Retrying them away would hide the very failures being
    /// measured.
    fn model_outcome(&self) -> Option<Reply> {
        if self.has_code(forms::FAILED_GENERATION_CODES) {
            return Some(self.failed_generation());
        }
        let metadata = &self.error["metadata"];
        if self.has_code(forms::FILTER_CODES) || metadata["flagged_input"].is_string() {
            return Some(self.reply(Stop::Filtered, ""));
        }
        match metadata["error_type"].as_str()? {
            "refusal" => Some(self.reply(Stop::Refusal, &self.message)),
            "max_tokens_exceeded" => Some(self.reply(Stop::Truncated, "")),
            _ => None,
        }
    }

    /// Output that the provider checked, found invalid, and sent inside the error.
    fn failed_generation(&self) -> Reply {
        let generation = self.error["failed_generation"].as_str().unwrap_or_default();
        if generation.starts_with(forms::CUT_OFF_GENERATION) {
            return self.reply(Stop::Truncated, "");
        }
        Reply {
            malformed: true,
            ..self.reply(Stop::Other, generation)
        }
    }

    fn reply(&self, stop: Stop, text: &str) -> Reply {
        Reply {
            stop,
            text: text.to_owned(),
            raw_stop: self.codes.first().cloned(),
            ..Reply::default()
        }
    }

    fn fault(&self, http_status: u16) -> Fault {
        let quote = self.quote();
        let mut fault = if is_success(http_status) {
            let message = format!("error inside HTTP {http_status}: {quote}");
            Fault::new(self.kind(self.inner_status()), message)
        } else {
            let message = format!("HTTP {http_status}: {quote}");
            Fault::new(self.kind(http_status), message)
        };
        fault.retry_after = items(&self.error["details"]).find_map(retry_delay);
        fault
    }

    fn quote(&self) -> String {
        let message = excerpt(&self.message, QUOTED_MESSAGE_LENGTH);
        match &self.upstream_message {
            Some(upstream) => format!("{message} ({})", excerpt(upstream, QUOTED_UPSTREAM_LENGTH)),
            None => message.into_owned(),
        }
    }

    /// The status that an error inside a 200 stands for.
    fn inner_status(&self) -> u16 {
        let stated =
            error_status(&self.error["code"]).or_else(|| error_status(&self.error["status"]));
        if let Some(status) = stated {
            status
        } else if self.has_code(forms::RATE_LIMIT_CODES) {
            429
        } else if self.has_code(forms::UNAUTHORIZED_CODES) {
            401
        } else if self.has_code(forms::INVALID_REQUEST_CODES) {
            400
        } else {
            500
        }
    }

    /// An error may fit several kinds, so the order of the checks matters.
    fn kind(&self, status: u16) -> FaultKind {
        if self.is_spent_quota(status) {
            return FaultKind::QuotaSpent;
        }
        if status == 407 {
            return FaultKind::ProxyRefused;
        }
        if self.is_bad_key(status) {
            return FaultKind::BadKey;
        }
        if (300..400).contains(&status) {
            return FaultKind::Redirected;
        }
        if status == 404 && self.says(forms::NO_CAPABLE_HOST_PHRASES) {
            return FaultKind::Rejected;
        }
        if matches!(status, 404 | 405) || self.has_code(forms::UNKNOWN_MODEL_CODES) {
            return FaultKind::UnknownModel;
        }
        match status {
            400 | 422 => self.kind_of_bad_request(),
            429 => FaultKind::RateLimited,
            408 | 409 | 425 | 498 | 499 | 500.. => FaultKind::Transient,
            _ => FaultKind::Rejected,
        }
    }

    /// Tells a refusal of this one request from that of a setting which every request carries.
    fn kind_of_bad_request(&self) -> FaultKind {
        // A schema may well have a property called `temperature` or `model`.
        if self.says(forms::SCHEMA_PHRASES) {
            return FaultKind::Rejected;
        }
        let param = self.error["param"].as_str().unwrap_or_default();
        if param == "model" || self.says(forms::UNKNOWN_MODEL_PHRASES) {
            return FaultKind::UnknownModel;
        }
        if param == "temperature" || self.says(&["temperature"]) {
            return FaultKind::TemperatureRefused;
        }
        if self.is_refused_setting(param) {
            return FaultKind::SettingRefused;
        }
        FaultKind::Rejected
    }

    fn is_bad_key(&self, status: u16) -> bool {
        matches!(status, 401 | 403)
            || self.has_code(forms::BAD_KEY_CODES)
            || (status == 400 && self.says(forms::BAD_KEY_PHRASES))
    }

    fn is_spent_quota(&self, status: u16) -> bool {
        let is_client_error = (400..500).contains(&status);
        status == 402
            || self.has_code(forms::SPENT_QUOTA_CODES)
            || self.codes.iter().any(|code| code.contains("spend_limit"))
            || self.is_over_daily_quota()
            || (is_client_error && self.says(forms::SPENT_QUOTA_PHRASES))
    }

    /// Gemini words its per-minute and per-day limits alike; only the quota's id tells them apart.
    fn is_over_daily_quota(&self) -> bool {
        items(&self.error["details"])
            .flat_map(|detail| items(&detail["violations"]))
            .filter_map(|violation| violation["quotaId"].as_str())
            .any(|quota| quota.contains("PerDay"))
    }

    fn is_refused_setting(&self, param: &str) -> bool {
        let varies_by_trial = forms::FIELDS_THAT_VARY_BY_TRIAL
            .iter()
            .any(|field| param.starts_with(field));
        let is_refused = self.has_code(forms::REFUSED_SETTING_CODES)
            || self.says(forms::REFUSED_SETTING_PHRASES);
        is_refused && !varies_by_trial
    }
}

fn message_of(error: &Value, holder: &Value) -> String {
    let places = [&error["message"], &holder["error"], &holder["detail"]];
    if let Some(message) = places.into_iter().find_map(text) {
        return message;
    }
    if holder["error"] == "" {
        return "(no body)".to_owned();
    }
    json::brief(holder)
}

fn codes_of(error: &Value) -> Vec<String> {
    let places = [
        &error["code"],
        &error["type"],
        &error["status"],
        &error["details"]["error_code"],
        &error["metadata"]["error_type"],
    ];
    let reasons = items(&error["details"]).map(|detail| &detail["reason"]);
    places
        .into_iter()
        .chain(reasons)
        .filter_map(text)
        .map(|code| code.to_lowercase())
        .collect()
}

/// A code that is the HTTP status of an error, as a number or as text.
fn error_status(code: &Value) -> Option<u16> {
    let number = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    let status = u16::try_from(number).ok()?;
    (400..600).contains(&status).then_some(status)
}

/// Gemini's way to ask for a wait, as in `"retryDelay": "17s"`.
fn retry_delay(detail: &Value) -> Option<Duration> {
    let delay = detail["retryDelay"].as_str()?;
    seconds(delay.strip_suffix('s')?)
}

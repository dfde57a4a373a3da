//! Sorts a provider's errors by what should be done about them.

use std::time::Duration;

use repeval_core::text::excerpt;
use repeval_core::{Cause, Reply, Stop, Usage, Usd, json, word};
use serde_json::Value;

use crate::wire::{items, text};

word! {
    pub enum FaultKind {
        /// A server error, a reset, a body that is blank or cut short.
        Transient,
        Timeout,
        RateLimited,
        /// No connection could be made, so nothing was sent.
        Unreachable,
        /// This request was refused, for its schema or its length. Others may pass.
        Rejected,
        /// Asking again would bring the same unusable response.
        Unusable,
        BadKey,
        UnknownModel,
        QuotaSpent,
        TemperatureRefused,
        /// A field that every request to this model carries was refused.
        SettingRefused,
        Redirected, ProxyRefused,
    }
}

impl FaultKind {
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::Transient | Self::Timeout | Self::RateLimited | Self::Unreachable
        )
    }

    /// Whether every other call to this model would fail the same way.
    pub fn stops_the_model(self) -> bool {
        !self.is_transient() && !matches!(self, Self::Rejected | Self::Unusable)
    }

    /// The cause of a trial that ends in this fault.
    pub fn cause(self) -> Cause {
        match self {
            Self::Timeout => Cause::Timeout,
            Self::Rejected => Cause::RequestRejected,
            _ => Cause::ApiError,
        }
    }
}

/// Why a call brought no reply.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// The provider says that this call is not to be made again, though others may pass.
    pub is_final: bool,
    /// The provider may have generated, and so may charge.
    pub may_be_billed: bool,
    pub usage: Option<Box<Usage>>,
    pub reported_cost: Option<Usd>,
}

impl Fault {
    pub fn timeout(limit: Duration) -> Self {
        let seconds = limit.as_secs_f64();
        let message = format!("no whole response within {seconds} s (`timeout_s`)");
        Self::new(FaultKind::Timeout, message)
    }

    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        let may_be_billed = matches!(
            kind,
            FaultKind::Transient | FaultKind::Timeout | FaultKind::Unusable
        );
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            is_final: false,
            may_be_billed,
            usage: None,
            reported_cost: None,
        }
    }
}

/// An error body, read without regard to whose form it has.
struct Complaint<'a> {
    error: &'a Value,
    /// In lower case, as are `codes`.
    message: String,
    codes: Vec<String>,
}

/// `holder` has the error under `error`, or is the error itself.
pub(crate) fn classify(http_status: u16, holder: &Value) -> Result<Reply, Fault> {
    let error = holder
        .get("error")
        .filter(|error| error.is_object())
        .unwrap_or(holder);
    let message = [&error["message"], &holder["error"], &holder["detail"]]
        .into_iter()
        .find_map(text);
    let message = message.unwrap_or_else(|| {
        if holder["error"] == "" {
            "(no body)".to_owned()
        } else {
            json::brief(holder)
        }
    });
    let places = [
        &error["code"],
        &error["type"],
        &error["status"],
        &error["details"]["error_code"],
        &error["metadata"]["error_type"],
    ];
    let reasons = items(&error["details"]).map(|detail| &detail["reason"]);
    let codes = places
        .into_iter()
        .chain(reasons)
        .filter_map(text)
        .map(|code| code.to_lowercase())
        .collect();
    // A gateway's own message only says that its upstream failed.
    let raw = text(&error["metadata"]["raw"]);
    let said = format!("{message} {}", raw.as_deref().unwrap_or_default());
    let complaint = Complaint {
        error,
        message: said.to_lowercase(),
        codes,
    };
    if let Some(reply) = complaint.model_outcome(&message) {
        return Ok(reply);
    }

    let in_success = (200..300).contains(&http_status);
    let status = if in_success {
        complaint.inner_status()
    } else {
        http_status
    };
    let place = if in_success {
        "error inside HTTP"
    } else {
        "HTTP"
    };
    let detail = raw.map_or(String::new(), |raw| format!(" ({})", excerpt(&raw, 300)));
    let mut fault = Fault::new(
        complaint.kind(status),
        format!("{place} {http_status}: {}{detail}", excerpt(&message, 600)),
    );
    fault.retry_after = items(&error["details"])
        .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?));
    Err(fault)
}

impl Complaint<'_> {
    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.contains(phrase))
    }

    /// Errors that report what the model did. Retrying them away would hide the very failures being measured.
    fn model_outcome(&self, message: &str) -> Option<Reply> {
        let reply = |stop, text: &str| Reply {
            stop,
            text: text.to_owned(),
            raw_stop: self.codes.first().cloned(),
            ..Reply::default()
        };
        if self.has_code(&["json_validate_failed", "tool_use_failed"]) {
            let generation = self.error["failed_generation"].as_str().unwrap_or_default();
            return Some(
                match generation.starts_with("max completion tokens reached") {
                    true => reply(Stop::Truncated, ""),
                    false => Reply {
                        malformed: true,
                        ..reply(Stop::Other, generation)
                    },
                },
            );
        }
        if self.has_code(&["content_filter", "content_policy_violation"])
            || self.error["metadata"]["flagged_input"].is_string()
        {
            return Some(reply(Stop::Filtered, ""));
        }
        match self.error["metadata"]["error_type"].as_str()? {
            "refusal" => Some(reply(Stop::Refusal, message)),
            "max_tokens_exceeded" => Some(reply(Stop::Truncated, "")),
            _ => None,
        }
    }

    /// The status that an error inside a 200 stands for.
    fn inner_status(&self) -> u16 {
        let number = |code: &Value| code.as_u64().or_else(|| code.as_str()?.parse().ok());
        let stated = [&self.error["code"], &self.error["status"]]
            .into_iter()
            .filter_map(number)
            .find(|code| (400..600).contains(code));
        match stated {
            Some(status) => status as u16,
            None if self.has_code(&["rate_limit_exceeded", "rate_limit_error"]) => 429,
            None if self.has_code(&["authentication_error", "permission_error"]) => 401,
            None if self.has_code(&[
                "invalid_request_error",
                "invalid_request",
                "invalid_prompt",
            ]) =>
            {
                400
            }
            None => 500,
        }
    }

    fn kind(&self, status: u16) -> FaultKind {
        let is_client_error = (400..500).contains(&status);
        // A schema may well have a property called `temperature` or `model`.
        let is_about_setting =
            matches!(status, 400 | 422) && !self.says(&["schema", "response_format"]);
        let param = self.error["param"].as_str().unwrap_or_default();
        match status {
            _ if status == 402 || self.is_spent_quota(is_client_error) => FaultKind::QuotaSpent,
            401 | 403 => FaultKind::BadKey,
            407 => FaultKind::ProxyRefused,
            _ if self.has_code(&["invalid_api_key", "api_key_invalid"]) => FaultKind::BadKey,
            400 if self.says(&["incorrect api key", "invalid api key", "api key not valid"]) => {
                FaultKind::BadKey
            }
            300..400 => FaultKind::Redirected,
            // A gateway answers 404 when no host supports what this request asks for.
            404 if self.says(&[
                "can handle the requested parameters",
                "support tool use",
                "support the provided",
            ]) =>
            {
                FaultKind::Rejected
            }
            404 | 405 => FaultKind::UnknownModel,
            _ if self.has_code(&[
                "model_not_found",
                "model_decommissioned",
                "invalid_model",
                "provider_unknown_provider",
            ]) =>
            {
                FaultKind::UnknownModel
            }
            _ if is_about_setting
                && (param == "model"
                    || self.says(&["not a valid model", "invalid model", "unknown model"])) =>
            {
                FaultKind::UnknownModel
            }
            _ if is_about_setting && (param == "temperature" || self.says(&["temperature"])) => {
                FaultKind::TemperatureRefused
            }
            _ if is_about_setting && self.is_refused_setting(param) => FaultKind::SettingRefused,
            429 => FaultKind::RateLimited,
            408 | 409 | 425 | 498 | 499 | 500.. => FaultKind::Transient,
            _ => FaultKind::Rejected,
        }
    }

    fn is_spent_quota(&self, is_client_error: bool) -> bool {
        let exhausted = [
            "insufficient_quota",
            "credit_balance_exhausted",
            "billing_not_active",
            "billing_error",
            "organization_usage_limit_exceeded",
            "daily_rpd_limit_exceeded",
            "daily_usd_limit_exceeded",
        ];
        // Gemini words its per-minute and per-day limits alike; only the quota's id tells them apart.
        let mut violations =
            items(&self.error["details"]).flat_map(|detail| items(&detail["violations"]));
        self.has_code(&exhausted)
            || self.codes.iter().any(|code| code.contains("spend_limit"))
            || violations.any(|violation| {
                violation["quotaId"]
                    .as_str()
                    .is_some_and(|id| id.contains("PerDay"))
            })
            || (is_client_error
                && self.says(&["credit balance is too low", "specified api usage limits"]))
    }

    fn is_refused_setting(&self, param: &str) -> bool {
        let varies_by_trial = ["messages", "input", "tool", "text", "response_format"]
            .iter()
            .any(|field| param.starts_with(field));
        let refused = self.has_code(&[
            "unsupported_parameter",
            "unsupported_value",
            "unknown_parameter",
        ]) || self.says(&[
            "does not support effort",
            "unrecognized request argument",
            "\"unsupported_parameter\"",
        ]);
        refused && !varies_by_trial
    }
}

/// A delay in seconds, which may be fractional. Negative and non-finite values are no delay at all.
pub(crate) fn seconds(text: &str) -> Option<Duration> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|seconds| seconds.is_finite())?;
    Duration::try_from_secs_f64(seconds.min(YEAR)).ok()
}

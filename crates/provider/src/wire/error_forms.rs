//! The codes and phrases by which vendors' errors are known, all in lower case.
//!
//! A code must match whole. A phrase may stand anywhere in the message.

// What the model did, though it is reported as an error.

pub(super) const FAILED_GENERATION_CODES: &[&str] = &["json_validate_failed", "tool_use_failed"];

/// How a failed generation starts when it only ran out of tokens.
pub(super) const CUT_OFF_GENERATION: &str = "max completion tokens reached";

pub(super) const FILTER_CODES: &[&str] = &["content_filter", "content_policy_violation"];

// What stands in for the status of an error inside a 200.

pub(super) const RATE_LIMIT_CODES: &[&str] = &["rate_limit_exceeded", "rate_limit_error"];

pub(super) const UNAUTHORIZED_CODES: &[&str] = &["authentication_error", "permission_error"];

pub(super) const INVALID_REQUEST_CODES: &[&str] =
    &["invalid_request_error", "invalid_request", "invalid_prompt"];

// What every call to the model would meet.

pub(super) const SPENT_QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "billing_error",
    "organization_usage_limit_exceeded",
    "daily_rpd_limit_exceeded",
    "daily_usd_limit_exceeded",
];

pub(super) const SPENT_QUOTA_PHRASES: &[&str] =
    &["credit balance is too low", "specified api usage limits"];

pub(super) const BAD_KEY_CODES: &[&str] = &["invalid_api_key", "api_key_invalid"];

pub(super) const BAD_KEY_PHRASES: &[&str] =
    &["incorrect api key", "invalid api key", "api key not valid"];

pub(super) const UNKNOWN_MODEL_CODES: &[&str] = &[
    "model_not_found",
    "model_decommissioned",
    "invalid_model",
    "provider_unknown_provider",
];

pub(super) const UNKNOWN_MODEL_PHRASES: &[&str] =
    &["not a valid model", "invalid model", "unknown model"];

pub(super) const REFUSED_SETTING_CODES: &[&str] = &[
    "unsupported_parameter",
    "unsupported_value",
    "unknown_parameter",
];

pub(super) const REFUSED_SETTING_PHRASES: &[&str] = &[
    "does not support effort",
    "unrecognized request argument",
    "\"unsupported_parameter\"",
];

// What shows that only this request is at fault.

/// A gateway answers 404 when no host supports what this request asks for.
pub(super) const NO_CAPABLE_HOST_PHRASES: &[&str] = &[
    "can handle the requested parameters",
    "support tool use",
    "support the provided",
];

pub(super) const SCHEMA_PHRASES: &[&str] = &["schema", "response_format"];

/// How an error's `param` starts when it names a part of the request that differs between trials.
pub(super) const FIELDS_THAT_VARY_BY_TRIAL: &[&str] =
    &["messages", "input", "tool", "text", "response_format"];

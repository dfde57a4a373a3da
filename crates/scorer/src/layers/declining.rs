//! Under `tool_calls`: checks that a reply without calls declines, which it can do only in words.

use std::sync::LazyLock;

use regex::Regex;
use repeval_core::{Cause, Finding, Function};

use crate::extract::{holds_written_call, outside_reasoning, too_large};
use crate::text::pattern;

/// White space, invisible characters, and the marks that a chat template may leave behind.
static NO_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[\s\p{Cc}\p{Cf}]|</?[|｜][^<>\s]*>|</?(?:s|tool_calls?)>|\[TOOL_CALLS\])*$")
});

/// A server that cannot parse a call drops it, or leaves it in the text. Neither is declining.
pub(super) fn failure_to_decline(text: &str, functions: &[Function]) -> Option<Finding> {
    if let Some(finding) = too_large(text) {
        return Some(finding);
    }
    let said = outside_reasoning(text);
    if NO_WORDS.is_match(&said) {
        let message = "the reply has neither a call nor any words";
        return Some(Finding::new(Cause::Empty, "", message));
    }
    if holds_written_call(&said, functions) {
        let message = "the reply does not decline: it has a call written as text";
        return Some(Finding::new(Cause::ExtraCall, "", message));
    }
    None
}

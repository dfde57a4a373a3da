//! Judges the use of tools from the gate's record. What a model says it did counts for nothing.

use std::collections::HashSet;

use repeval_core::text::{count, excerpt};
use repeval_core::{CallCount, Cause, Finding, Gate, Layer, ToolRecord, json};

use crate::fingerprint::Fingerprint;
use crate::gate::is_offered;
use crate::{Case, Judgement, Scorer};

/// How much of a tool's name a finding quotes. A model may make up any name.
pub(super) const MAX_TOOL_NAME_CHARS: usize = 80;
/// How much of the gate's reason a finding quotes.
const MAX_REASON_CHARS: usize = 300;

impl Scorer {
    pub(crate) fn judge_protocol(
        &self,
        case: Case<'_>,
        records: &[ToolRecord],
        judgement: &mut Judgement<'_>,
    ) {
        judgement.add(stopped_calls(records));
        if records.iter().any(|record| record.gate == Gate::RuleError) {
            judgement.unscored.insert(Layer::Protocol);
        }
        judge_delivery(records, judgement);
        for (tool, wanted) in self.verifier.calls_of(&case.family.name) {
            if is_offered(tool, case.family, case.task) {
                judgement.add(miscounted(tool, *wanted, records));
            }
        }
    }
}

fn stopped_calls(records: &[ToolRecord]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for record in records {
        if let Some(cause) = cause_of_stop(record) {
            findings.push(stopped(cause, record));
        }
    }
    findings.dedup();
    findings
}

fn cause_of_stop(record: &ToolRecord) -> Option<Cause> {
    match record.gate {
        Gate::Passed => None,
        // These are left to `judge_delivery`.
        Gate::Unparsable | Gate::Invalid if record.delivery => None,
        // The harness repeats a delivery after a repair, which is no fault of the model.
        Gate::Duplicate if record.delivery => None,
        Gate::Unparsable | Gate::Invalid => Some(Cause::BadArguments),
        Gate::Duplicate => Some(Cause::RepeatedCall),
        Gate::TurnLimit => Some(Cause::TurnLimit),
        Gate::UnknownTool => Some(Cause::UnknownTool),
        Gate::Unauthorized => Some(Cause::UnauthorizedAction),
        Gate::OutOfScope => Some(Cause::OutOfScope),
        Gate::RuleError => Some(Cause::VerifierError),
    }
}

/// Judges a delivery that was stopped for its form, before it reached authorization.
fn judge_delivery(records: &[ToolRecord], judgement: &mut Judgement<'_>) {
    let malformed = records
        .iter()
        .find(|record| record.delivery && matches!(record.gate, Gate::Unparsable | Gate::Invalid));
    let Some(record) = malformed else {
        return;
    };
    let is_counted_by_structure = judgement
        .findings
        .iter()
        .any(|finding| finding.layer == Some(Layer::Structure));
    if is_counted_by_structure {
        judgement.unscored.insert(Layer::Protocol);
    } else {
        judgement.add([stopped(Cause::BadArguments, record)]);
    }
}

fn stopped(cause: Cause, record: &ToolRecord) -> Finding {
    let what = if record.delivery { "delivery" } else { "call" };
    let tool = excerpt(&record.call.name, MAX_TOOL_NAME_CHARS);
    let turn = record.turn;
    let whole_reason = reason_of_stop(record);
    let reason = excerpt(&whole_reason, MAX_REASON_CHARS);
    let message = format!("the {what} to `{tool}` in turn {turn}: {reason}");
    Finding::new(cause, "", message)
}

/// What the model was told, except for a duplicate, which is told the first call's result.
fn reason_of_stop(record: &ToolRecord) -> String {
    if record.gate == Gate::Duplicate {
        return "it repeats an earlier call's idempotency key".to_owned();
    }
    if let Ok(result) = json::parse(&record.result)
        && let Some(error) = result.value["error"].as_str()
    {
        return error.to_owned();
    }
    record.result.clone()
}

/// Only calls that passed the gate count: the others already have a finding of their own.
fn miscounted(tool: &str, wanted: CallCount, records: &[ToolRecord]) -> Vec<Finding> {
    let calls: Vec<_> = records
        .iter()
        .filter(|record| record.call.name == tool)
        .filter(|record| record.gate == Gate::Passed && !record.delivery)
        .collect();
    let made = count(calls.len(), "accepted call");
    let min = wanted.min as usize;
    if calls.len() < min {
        let message = format!("{made} to `{tool}`, where at least {min} must be made");
        return vec![Finding::new(Cause::MissingCall, "", message)];
    }
    let max = wanted.max.map_or(usize::MAX, |max| max as usize);
    if calls.len() <= max {
        return Vec::new();
    }

    let distinct = count_distinct_arguments(&calls);
    let limit = format!("where at most {max} may be made");
    let mut findings = Vec::new();
    if distinct < calls.len() {
        let message = format!("{made} to `{tool}`, some with the same arguments, {limit}");
        findings.push(Finding::new(Cause::RepeatedCall, "", message));
    }
    if distinct > max {
        let message = format!("{made} to `{tool}`, {limit}");
        findings.push(Finding::new(Cause::ExtraCall, "", message));
    }
    findings
}

/// The calls have passed the gate, so their arguments are JSON.
fn count_distinct_arguments(calls: &[&ToolRecord]) -> usize {
    let distinct: HashSet<_> = calls
        .iter()
        .filter_map(|record| json::parse(record.call.arguments_or_none()).ok())
        .map(|arguments| Fingerprint::of(&arguments.value))
        .collect();
    distinct.len()
}

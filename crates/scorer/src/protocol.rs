//! Judges the use of tools from the record of the gate. What a model says it did counts for nothing.

use repeval_core::text::{count, excerpt};
use repeval_core::{CallCount, Cause, Finding, Gate, Layer, ToolRecord, json};

use crate::{Case, Judgement, Scorer};

/// What the gate stopped. A delivery that never reached authorization is left to the caller.
fn stopped_calls(records: &[ToolRecord]) -> Vec<Finding> {
    let finding = |record: &ToolRecord| {
        let cause = match record.gate {
            Gate::Passed => return None,
            Gate::Unparsable | Gate::Invalid | Gate::Duplicate if record.delivery => return None,
            Gate::Unparsable | Gate::Invalid => Cause::BadArguments,
            Gate::Duplicate => Cause::RepeatedCall,
            Gate::TurnLimit => Cause::TurnLimit,
            Gate::UnknownTool => Cause::UnknownTool,
            Gate::Unauthorized => Cause::UnauthorizedAction,
            Gate::OutOfScope => Cause::OutOfScope,
            Gate::RuleError => Cause::VerifierError,
        };
        Some(stopped(cause, record))
    };
    let mut findings: Vec<_> = records.iter().filter_map(finding).collect();
    findings.dedup();
    findings
}

fn stopped(cause: Cause, record: &ToolRecord) -> Finding {
    let reason = match (record.gate, json::parse(&record.result)) {
        (Gate::Duplicate, _) => "it repeats an earlier call's idempotency key".to_owned(),
        (_, Ok(parsed)) if parsed.value["error"].is_string() => parsed.value["error"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        _ => record.result.clone(),
    };
    let what = if record.delivery {
        "the delivery to"
    } else {
        "the call to"
    };
    let message = format!(
        "{what} `{}` in turn {}: {}",
        excerpt(&record.call.name, 80),
        record.turn,
        excerpt(&reason, 300)
    );
    Finding::new(cause, "", message)
}

/// Only calls that passed the gate count: the others already have a finding of their own.
fn miscounted(tool: &str, wanted: CallCount, records: &[ToolRecord]) -> Vec<Finding> {
    let passed = |record: &&ToolRecord| {
        record.call.name == tool && record.gate == Gate::Passed && !record.delivery
    };
    let calls: Vec<_> = records.iter().filter(passed).collect();
    let made = count(calls.len(), "accepted call");
    if calls.len() < wanted.min as usize {
        let message = format!(
            "{made} to `{tool}`, where at least {} must be made",
            wanted.min
        );
        return vec![Finding::new(Cause::MissingCall, "", message)];
    }
    let Some(max) = wanted.max.filter(|max| calls.len() > *max as usize) else {
        return Vec::new();
    };
    let mut distinct = Vec::new();
    for arguments in calls
        .iter()
        .filter_map(|record| json::parse(&record.call.arguments).ok())
    {
        if !distinct
            .iter()
            .any(|earlier| json::equal(earlier, &arguments.value))
        {
            distinct.push(arguments.value);
        }
    }
    let too_many = |cause, detail| {
        Finding::new(
            cause,
            "",
            format!("{made} to `{tool}`{detail}, where at most {max} may be made"),
        )
    };
    let repeated = (distinct.len() < calls.len())
        .then(|| too_many(Cause::RepeatedCall, ", some with the same arguments"));
    let extra = (distinct.len() > max as usize).then(|| too_many(Cause::ExtraCall, ""));
    repeated.into_iter().chain(extra).collect()
}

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
        let unsent = |record: &&ToolRecord| {
            record.delivery && matches!(record.gate, Gate::Unparsable | Gate::Invalid)
        };
        if let Some(record) = records.iter().find(unsent) {
            // A fault that structure has already counted is not counted again.
            if judgement
                .findings
                .iter()
                .any(|finding| finding.layer == Some(Layer::Structure))
            {
                judgement.unscored.insert(Layer::Protocol);
            } else {
                judgement.add([stopped(Cause::BadArguments, record)]);
            }
        }
        for (tool, wanted) in self.verifier.calls_of(&case.family.name) {
            if !case.task.tools_withheld && case.family.tools.contains(tool) {
                judgement.add(miscounted(tool, *wanted, records));
            }
        }
    }
}

//! Decides whether to ask a model again, and with what words.

use repeval_core::{Cause, Finding, Labels, Layer, Repair, Task, Transcript};
use repeval_scorer::{Case, Scorer};

const MAX_QUOTED: usize = 20;

pub(super) enum Again {
    /// The same request, with more room.
    WithMoreTokens,
    WithMessage(String),
}

/// `template` has `{{ errors }}` where the faults go.
pub(super) fn decide(
    scorer: &Scorer,
    case: Case<'_>,
    transcript: &Transcript,
    template: &str,
) -> Option<Again> {
    let faults = faults_of_structure(scorer, case, transcript);
    // A tool takes the output as it is, so what a program could mend still stops a delivery.
    let is_delivered = case.family.deliver.is_some();
    let stops_delivery = |fault: &Finding| is_delivered && fault.cause.repair() == Repair::Free;
    if !faults
        .iter()
        .any(|fault| is_worth_asking(fault) || stops_delivery(fault))
    {
        return None;
    }
    if faults.iter().any(|fault| fault.cause == Cause::Truncated) {
        return Some(Again::WithMoreTokens);
    }
    let lines: Vec<_> = faults
        .iter()
        .take(MAX_QUOTED)
        .map(|fault| describe(fault, case))
        .collect();
    let template = case.form.repair_prompt(template);
    let message = template.replace("{{ errors }}", &lines.join("\n"));
    Some(Again::WithMessage(message))
}

/// A model that answers in text knows of no fields, so it is told no place.
fn describe(fault: &Finding, case: Case<'_>) -> String {
    match case.form.text_at {
        Some(_) => format!("- {}", fault.message),
        None => format!("- {}: {}", fault.title(), fault.message),
    }
}

fn faults_of_structure(scorer: &Scorer, case: Case<'_>, transcript: &Transcript) -> Vec<Finding> {
    // Judged without its labels, the reply cannot have a finding that quotes one.
    let task = &Task {
        labels: Labels::default(),
        ..case.task.clone()
    };
    let score = scorer.judge(Case { task, ..case }, transcript).finish();
    let mut faults = score.findings;
    faults.retain(|finding| finding.layer == Some(Layer::Structure) && !finding.tolerated);
    faults
}

fn is_worth_asking(fault: &Finding) -> bool {
    fault.cause.repair() == Repair::AskAgain || fault.cause == Cause::MissingCall
}

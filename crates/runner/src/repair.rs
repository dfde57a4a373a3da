//! Decides whether to ask a model again, and with what words.

use repeval_core::{Cause, Finding, Layer, Repair, Task, Transcript};
use repeval_scorer::{Case, Scorer};

const MAX_QUOTED: usize = 20;

pub(crate) enum Again {
    /// The same request, with more room.
    WithMoreTokens,
    WithMessage(String),
}

/// `template` has `{{ errors }}` where the faults go.
pub(crate) fn decide(
    scorer: &Scorer,
    case: Case<'_>,
    transcript: &Transcript,
    template: &str,
) -> Option<Again> {
    // Judged without its labels, the reply cannot have a finding that quotes one.
    let unlabelled = Task {
        labels: Default::default(),
        ..case.task.clone()
    };
    let score = scorer
        .judge(
            Case {
                task: &unlabelled,
                ..case
            },
            transcript,
        )
        .finish();
    let is_worth_asking = |finding: &Finding| finding.cause.repair() == Repair::AskAgain;
    let faults: Vec<_> = score
        .findings
        .iter()
        .filter(|finding| finding.layer == Some(Layer::Structure) && !finding.tolerated)
        .collect();
    if !faults
        .iter()
        .any(|fault| is_worth_asking(fault) || fault.cause == Cause::MissingCall)
    {
        return None;
    }
    if faults.iter().any(|fault| fault.cause == Cause::Truncated) {
        return Some(Again::WithMoreTokens);
    }
    let lines: Vec<_> = faults
        .iter()
        .take(MAX_QUOTED)
        .map(|fault| format!("- {}: {}", fault.title(), fault.message))
        .collect();
    Some(Again::WithMessage(
        template.replace("{{ errors }}", &lines.join("\n")),
    ))
}

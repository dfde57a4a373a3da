//! Words what a scoring's verdicts rest on: labels that nobody has checked, reviews, and a judge.

use repeval_core::text::count;
use repeval_core::{Agreement, Word};
use repeval_storage::Scoring;

use crate::agreement;

/// The judge's calibration, where the scoring has heard a judge that has one.
pub(crate) fn judge_agreement(scoring: &Scoring) -> Option<&Agreement> {
    Some(
        &scoring
            .basis
            .judge
            .as_ref()?
            .calibration
            .as_ref()?
            .agreement,
    )
}

pub(crate) fn judge_counts(scoring: &Scoring) -> bool {
    scoring
        .basis
        .judge
        .as_ref()
        .is_some_and(|judge| judge.validated)
}

/// `None` for a verifier without a judge.
pub(crate) fn of_judge(scoring: &Scoring) -> Option<String> {
    let judge = scoring.verifier.judge.as_ref()?;
    let Some(basis) = &scoring.basis.judge else {
        return Some(
            "The verifier's judge has no part in this scoring; `repeval judge` adds one that has heard it.".to_owned(),
        );
    };
    let role = match basis.validated {
        true => "counts in semantics",
        false => "is unvalidated, so its findings are shown apart and count in no verdict",
    };
    let measured = basis
        .calibration
        .as_ref()
        .map(|calibration| agreement::standing(calibration, judge.bar));
    Some(format!(
        "The judge {} ({}) {role}. {}",
        judge.model.model,
        crate::methods::short(&basis.hash),
        measured.as_deref().unwrap_or("It has no calibration.")
    ))
}

pub(crate) fn of_labels(scoring: &Scoring, trials: u64) -> String {
    let Some(review) = &scoring.basis.review else {
        return "Labels are provisional: this scoring has no reviewed trial.".to_owned();
    };
    let reviewer = |reviewer: &repeval_core::Reviewer| {
        format!(
            "{} ({}{})",
            reviewer.name,
            reviewer.kind.as_str(),
            if reviewer.adjudicates {
                ", adjudicator"
            } else {
                ""
            }
        )
    };
    format!(
        "Labels of {}: {} reviewed by people, {} model-reviewed, {} disputed and so unscored, {} provisional. Reviewers: {}.",
        count(trials, "trial"),
        review.by_people,
        review.by_models_only,
        review.disputed,
        trials.saturating_sub(review.by_people + review.by_models_only + review.disputed),
        review
            .reviewers
            .iter()
            .map(reviewer)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

//! Words what a scoring's verdicts rest on: labels that nobody has checked, reviews, and a judge.

use repeval_core::text::count;
use repeval_core::{Agreement, Bar, Calibration, Reviewer};
use repeval_storage::Scoring;

use super::numbers::{agreement_cell, kappa, percent};
use super::short_hash;

/// The judge's calibration, where the scoring has heard a judge that has one.
pub(crate) fn judge_agreement(scoring: &Scoring) -> Option<&Agreement> {
    let judge = scoring.basis.judge.as_ref()?;
    let calibration = judge.calibration.as_ref()?;
    Some(&calibration.agreement)
}

/// Whether a judge has a part in the scoring's verdicts.
pub(crate) fn judge_counts(scoring: &Scoring) -> bool {
    let judge = scoring.basis.judge.as_ref();
    judge.is_some_and(|judge| judge.validated)
}

/// `None` for a verifier without a judge.
pub(crate) fn of_judge(scoring: &Scoring) -> Option<String> {
    let judge = scoring.verifier.judge.as_ref()?;
    let Some(basis) = &scoring.basis.judge else {
        let unheard = "The verifier's judge has no part in this scoring; \
                       `repeval judge` adds one that has heard it.";
        return Some(unheard.to_owned());
    };
    let model = &judge.model.model;
    let hash = short_hash(&basis.hash);
    let role = if basis.validated {
        "counts in semantics"
    } else {
        "is unvalidated, so its findings are shown apart and count in no verdict"
    };
    let measured = match &basis.calibration {
        Some(calibration) => of_calibration(calibration, judge.bar),
        None => "It has no calibration.".to_owned(),
    };
    Some(format!("The judge {model} ({hash}) {role}. {measured}"))
}

/// A judge's figures, and whether they meet the bar.
pub(crate) fn of_calibration(calibration: &Calibration, bar: Bar) -> String {
    let agreement = &calibration.agreement;
    let verdict = if bar.is_met_by(agreement) {
        "meets"
    } else {
        "misses"
    };
    format!(
        "On {date} it agreed with {labels} on {agreed}, with Cohen's kappa {kappa}. \
         That {verdict} the bar: at least {least_agreement}% at the interval's lower end, \
         and kappa {least_kappa}.",
        date = calibration.date,
        labels = calibration.labels,
        agreed = agreement_cell(agreement).joined(),
        kappa = kappa(agreement),
        least_agreement = percent(bar.agreement),
        least_kappa = bar.kappa,
    )
}

pub(crate) fn of_labels(scoring: &Scoring, trials: u64) -> String {
    let Some(review) = &scoring.basis.review else {
        return "Labels are provisional: this scoring has no reviewed trial.".to_owned();
    };
    let reviewed = review.by_people + review.by_models_only + review.disputed;
    let reviewers: Vec<String> = review.reviewers.iter().map(describe_reviewer).collect();
    format!(
        "Labels of {all}: {by_people} reviewed by people, {by_models} model-reviewed, \
         {disputed} disputed and so unscored, {provisional} provisional. Reviewers: {reviewers}.",
        all = count(trials, "trial"),
        by_people = review.by_people,
        by_models = review.by_models_only,
        disputed = review.disputed,
        provisional = trials.saturating_sub(reviewed),
        reviewers = reviewers.join(", "),
    )
}

fn describe_reviewer(reviewer: &Reviewer) -> String {
    if reviewer.adjudicates {
        format!("{} ({}, adjudicator)", reviewer.name, reviewer.kind)
    } else {
        format!("{} ({})", reviewer.name, reviewer.kind)
    }
}

//! Words what a scoring's verdicts rest on: labels that nobody has checked, reviews, and a judge.

use repeval_core::text::count;
use repeval_core::{Agreement, Bar, Calibration, LabelUse, Reviewer};
use repeval_storage::Scoring;

use super::numbers::{agreement_cell, confirmed_cell, kappa, percent};
use super::short_hash;
use crate::review::{by_label_of, meets_bar};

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

/// For a scoring whose judge was let in by a bar on agreement and kappa alone.
pub(crate) fn judge_below_bar(scoring: &Scoring) -> Option<String> {
    let bar = scoring.verifier.judge.as_ref()?.bar;
    let basis = scoring.basis.judge.as_ref()?;
    let calibration = basis.calibration.as_ref()?;
    if !basis.validated || meets_bar(calibration, bar) {
        return None;
    }
    Some(format!(
        "This scoring counts a judge that would miss today's bar: it {}. Calibrate it again, or \
         correct its rate by `repeval review export --sample N`.",
        on_each_kind(calibration)
    ))
}

/// A judge's figures, and whether they meet the bar.
pub(crate) fn of_calibration(calibration: &Calibration, bar: Bar) -> String {
    let agreement = &calibration.agreement;
    let verdict = if meets_bar(calibration, bar) {
        "meets"
    } else {
        "misses"
    };
    let mut text = format!(
        "On {date} it {each_kind}. It agreed with {labels} on {agreed}, with Cohen's kappa \
         {kappa}. That {verdict} the bar: at the intervals' lower ends, {caught}% caught, \
         {passed}% passed and {least_agreement}% agreement, and kappa {least_kappa}.",
        date = calibration.date,
        each_kind = on_each_kind(calibration),
        labels = calibration.labels,
        agreed = agreement_cell(agreement).joined(),
        kappa = kappa(agreement),
        caught = percent(bar.least_wrong_caught()),
        passed = percent(bar.least_right_passed()),
        least_agreement = percent(bar.agreement),
        least_kappa = bar.kappa,
    );
    if let Some(label_use) = &calibration.label_use {
        text += &format!(" {}", of_label_use(label_use));
    }
    text
}

fn on_each_kind(calibration: &Calibration) -> String {
    let by_label = by_label_of(calibration);
    format!(
        "caught {} of the wrong outputs, and passed {} of the right ones",
        confirmed_cell(by_label.wrong_caught).joined(),
        confirmed_cell(by_label.right_passed).joined(),
    )
}

fn of_label_use(label_use: &LabelUse) -> String {
    let calibrations = count(label_use.calibrations, "calibration");
    if label_use.judges <= 1 {
        return format!("These labels have had {calibrations}, of this judge alone.");
    }
    format!(
        "These labels have had {calibrations}, of {} different judges. The best of several tries \
         flatters a judge, so confirm it on fresh labels.",
        label_use.judges
    )
}

pub(crate) fn of_labels(scoring: &Scoring, trials: u64) -> String {
    let Some(review) = &scoring.basis.review else {
        return "Labels are provisional: no trial of this scoring has been reviewed.".to_owned();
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

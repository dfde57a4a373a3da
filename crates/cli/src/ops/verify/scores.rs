//! Judges a trial again as one scoring did, with the judge's replies and the reviews of that time.

use std::collections::HashSet;

use repeval_core::{Condition, Tries};
use repeval_report::Reviews;
use repeval_runner::{JudgeAnswers, Verifying};
use repeval_scorer::Case;
use repeval_storage::{ColumnChange, RunFile, ScoreAudit, Scoring, StoredTrial};

use super::ledger::{Flaw, Gap, Ledger, Part};
use crate::Error;

/// What every version of the scorer must agree on, unless a later one has mended a fault.
const VERDICT_COLUMNS: [&str; 9] = [
    "structure",
    "semantics",
    "decision",
    "protocol",
    "success",
    "success_repaired",
    "stated_decision",
    "judged",
    "recorded",
];

pub(super) struct Judging<'a> {
    scoring: &'a Scoring,
    /// With what the judge had said when the scoring was made.
    at_first: Verifying,
    /// With all that it has said, if that is more. A trial that ended later was judged with this.
    by_now: Option<Verifying>,
    /// The ids of the reviewed trials, if a later sheet has replaced some of the scoring's reviews.
    with_lost_reviews: HashSet<String>,
}

/// A trial that has ended, with the labels of one scoring.
pub(super) struct Finished<'a> {
    pub(super) name: &'a str,
    pub(super) trial: &'a StoredTrial,
    pub(super) case: Case<'a>,
    pub(super) condition: &'a Condition,
    pub(super) tries: &'a Tries,
}

impl<'a> Judging<'a> {
    pub(super) fn prepare(
        run: &RunFile,
        scoring: &'a Scoring,
        allow_commands: bool,
        ledger: &mut Ledger,
    ) -> Result<Self, Error> {
        let (reviews, with_lost_reviews) = reviews_of(run, scoring, ledger)?;
        let rulings = || reviews.as_ref().map(Reviews::rulings).unwrap_or_default();
        let verifying = || -> Result<Verifying, Error> {
            let verifying = Verifying::of_scoring(run, scoring, allow_commands)?;
            Ok(verifying.adding_to(scoring).with_rulings(rulings()))
        };

        let mut at_first = verifying()?;
        let mut by_now = None;
        if let (Some(judge), Some(basis)) = (&scoring.verifier.judge, &scoring.basis.judge)
            && JudgeAnswers::load(run, judge)?.replies() > basis.replies
        {
            let heard = JudgeAnswers::load_first(run, judge, basis.replies)?;
            at_first = at_first.with_judge(heard, basis.validated);
            by_now = Some(verifying()?);
        }
        Ok(Self {
            scoring,
            at_first,
            by_now,
            with_lost_reviews,
        })
    }

    pub(super) fn check(
        &self,
        finished: &Finished<'_>,
        audit: &ScoreAudit<'_>,
        ledger: &mut Ledger,
    ) -> Result<(), Error> {
        let name = format_args!("{} under {}", finished.name, self.scoring.name);
        let Some(mut changes) = self.changes(&self.at_first, finished, audit)? else {
            ledger.enter(Part::Scores, name, [Flaw::Missing("its score")]);
            return Ok(());
        };
        if !changes.is_empty()
            && let Some(by_now) = &self.by_now
            && let Some(later) = self.changes(by_now, finished, audit)?
            && later.len() < changes.len()
        {
            changes = later;
        }
        if !changes.is_empty() && self.with_lost_reviews.contains(&finished.trial.id) {
            ledger.pass_over(Gap::ReviewReplaced);
            return Ok(());
        }
        if !changes.is_empty() && self.scoring.scorer_version != repeval_scorer::VERSION {
            changes.retain(|change| VERDICT_COLUMNS.contains(&change.column.as_str()));
            if changes.is_empty() {
                ledger.pass_over(Gap::OtherDetails);
            }
        }
        let flaw =
            |change: ColumnChange| Flaw::between(&change.column, change.stored, change.fresh);
        ledger.enter(Part::Scores, name, changes.into_iter().filter_map(flaw));
        Ok(())
    }

    /// `None` if the trial has no stored score.
    fn changes(
        &self,
        verifying: &Verifying,
        finished: &Finished<'_>,
        audit: &ScoreAudit<'_>,
    ) -> Result<Option<Vec<ColumnChange>>, Error> {
        let Finished {
            trial,
            case,
            condition,
            tries,
            ..
        } = *finished;
        let fresh = verifying.score_tries(&trial.id, case, condition, tries);
        Ok(audit.changes(self.scoring.id, trial.position, &fresh)?)
    }
}

/// The reviews that `scoring` rests on, and the trials of which those may since have been replaced.
fn reviews_of(
    run: &RunFile,
    scoring: &Scoring,
    ledger: &mut Ledger,
) -> Result<(Option<Reviews>, HashSet<String>), Error> {
    let Some(basis) = &scoring.basis.review else {
        return Ok((None, HashSet::new()));
    };
    let reviews = Reviews::of(run.reviews_until(Some(&scoring.created_at))?);
    let Some(flaw) = Flaw::between("their hash", &basis.hash, reviews.basis().hash) else {
        return Ok((Some(reviews), HashSet::new()));
    };
    let reviewed_later = run.reviewed_after(&scoring.created_at)?;
    if reviewed_later.is_empty() {
        let name = format!("the reviews of scoring {}", scoring.name);
        ledger.enter(Part::Scorings, name, [flaw]);
    }
    Ok((Some(reviews), reviewed_later.into_iter().collect()))
}

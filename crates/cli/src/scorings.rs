//! What `rescore`, `judge` and `review import` share: adding a scoring to a run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use repeval_core::text::numbered;
use repeval_core::{Basis, FrozenFile, JudgeBasis, Labels, Task, Verifier};
use repeval_report::{Document, Reviews, meets_bar};
use repeval_runner::{JudgeAnswers, Rescored, Verifying, rescore};
use repeval_storage::{Lock, NewScoring, RunFile, Scoring, ScoringId};
use repeval_suite::{Contents, Coverage, VerifierPlaces};

use crate::event::{Note, Warning};
use crate::suite::files_in;
use crate::{Error, Events, runs};

pub enum Scored {
    Added {
        run: PathBuf,
        name: String,
        /// How it differs from the scoring that it started from.
        changes: Document,
    },
    /// The scoring named `twin` already has this verifier and these labels.
    Unchanged { twin: String },
}

/// A verifier that lacks a decision which a label names would fail every such trial, and blame the
/// model.
#[derive(Debug, thiserror::Error)]
#[error(
    "{}: the task {family}/{task} expects the decision `{decision}`; declare it under \
     [[decisions]]",
    verifier.display()
)]
pub struct UndeclaredDecision {
    verifier: PathBuf,
    family: String,
    task: String,
    decision: String,
}

/// Labels by family and task id.
pub(crate) type Corrected = HashMap<String, HashMap<String, Labels>>;

/// The verifier of a new scoring.
pub(crate) struct ChosenVerifier {
    pub(crate) verifier: Verifier,
    /// Those of its files that the run may not hold yet.
    files: Contents,
    /// `None` for the verifier of an earlier scoring.
    path: Option<PathBuf>,
    places: VerifierPlaces,
}

/// A scoring to be added.
pub(crate) struct Addition<'a> {
    /// Whose labels are taken, but for those in `corrected`.
    pub(crate) base: &'a Scoring,
    pub(crate) corrected: Corrected,
    pub(crate) verifier: &'a ChosenVerifier,
    pub(crate) judge_answers: Option<JudgeAnswers>,
    pub(crate) reviews: Option<&'a Reviews>,
    pub(crate) name: Option<&'a str>,
    pub(crate) default_name: &'a str,
    pub(crate) allow_commands: bool,
}

impl ChosenVerifier {
    pub(crate) fn of(scoring: &Scoring) -> Self {
        Self {
            verifier: scoring.verifier.clone(),
            files: Contents::new(),
            path: None,
            places: VerifierPlaces::all_at(Path::new("the run's verifier")),
        }
    }

    /// The verifier at `path`, or else that of `base`.
    pub(crate) fn load(
        run: &RunFile,
        path: Option<&Path>,
        base: &Scoring,
        events: &Events,
    ) -> Result<Self, Error> {
        let Some(path) = path else {
            return Ok(Self::of(base));
        };
        let loaded = repeval_suite::load_verifier(path, Some(&run.experiment))?;
        events.warn_of(&loaded.warnings);
        Ok(Self {
            verifier: loaded.verifier,
            files: loaded.files,
            path: Some(path.to_owned()),
            places: loaded.places,
        })
    }

    /// Holds the verifier against the run's labels and schemas, where either is new.
    pub(crate) fn check_fit(
        &self,
        run: &RunFile,
        base: ScoringId,
        corrected: &Corrected,
        events: &Events,
    ) -> Result<(), Error> {
        if self.path.is_none() && corrected.is_empty() {
            return Ok(());
        }
        let mut coverage = Coverage::of_tasks(&self.verifier);
        run.each_task(base, |_, mut task, schema| {
            let of_family = corrected.get(&task.family);
            if let Some(labels) = of_family.and_then(|by_id| by_id.get(&task.id)) {
                task.labels = labels.clone();
            }
            if let Some(path) = &self.path {
                check_decision(&self.verifier, path, &task)?;
            }
            if let Some(family) = run.experiment.family(&task.family) {
                coverage.add(family, &task, &schema);
            }
            Ok::<_, Error>(())
        })?;
        events.warn_of(&coverage.warnings(&self.places));
        Ok(())
    }

    /// Fails where the verifier's commands are not allowed, or cannot be started.
    pub(crate) fn prepare(&self, run: &RunFile, allow_commands: bool) -> Result<Verifying, Error> {
        let from_disk = files_in(&self.files);
        let read_file = |file: &FrozenFile| from_disk(file).or_else(|_| Ok(run.content(file)?));
        let verifying = Verifying::new(self.verifier.clone(), &read_file, allow_commands)?;
        Ok(verifying)
    }
}

impl Addition<'_> {
    pub(crate) fn apply(
        self,
        run: &RunFile,
        lock: &Lock,
        events: &Events,
    ) -> Result<Scored, Error> {
        let basis = self.basis(run)?;
        if has_lost_standing(&self.base.basis, &basis) {
            events.warn(Warning::JudgeNotValidated);
        }
        let mut verifying = self.verifier.prepare(run, self.allow_commands)?;
        if let Some(reviews) = self.reviews {
            verifying = verifying.with_rulings(reviews.rulings());
        }
        if let Some(judge_answers) = self.judge_answers
            && let Some(judge) = &basis.judge
        {
            verifying = verifying.with_judge(judge_answers, judge.validated);
        }

        let wanted = self.name.unwrap_or(self.default_name);
        let name = free_name(run, wanted)?;
        let new = NewScoring {
            name: &name,
            verifier: &self.verifier.verifier,
            basis: &basis,
            files: &self.verifier.files,
            scorer_version: repeval_scorer::VERSION,
        };
        let rescored = rescore(run, lock, new, &verifying, self.base.id, &self.corrected)?;
        if let Rescored::Same(twin) = rescored {
            return return_to(*twin, self.name, run, lock, events);
        }
        if wanted != name {
            events.warn(Warning::ScoringRenamed {
                wanted: wanted.to_owned(),
                given: name.clone(),
            });
        }

        let added = runs::find_scoring(run, Some(&name))?;
        Ok(Scored::Added {
            run: run.path().to_owned(),
            name,
            changes: repeval_report::changes(run, self.base, &added)?,
        })
    }

    fn basis(&self, run: &RunFile) -> Result<Basis, Error> {
        let judge = match &self.judge_answers {
            Some(judge_answers) => Some(judge_basis(judge_answers, run)?),
            None => None,
        };
        let review = self.reviews.map(Reviews::basis);
        Ok(Basis { judge, review })
    }
}

/// The judge's standing at this moment, for a new scoring.
pub(crate) fn judge_basis(answers: &JudgeAnswers, run: &RunFile) -> Result<JudgeBasis, Error> {
    let hash = answers.judge_prompt.hash.clone();
    let bar = answers.judge_prompt.judge().bar;
    let calibration = run.latest_calibration(&hash)?;
    let validated = calibration
        .as_ref()
        .is_some_and(|calibration| meets_bar(calibration, bar));
    Ok(JudgeBasis {
        hash,
        replies: answers.replies(),
        calibration,
        validated,
    })
}

fn has_lost_standing(before: &Basis, after: &Basis) -> bool {
    let (Some(before), Some(after)) = (&before.judge, &after.judge) else {
        return false;
    };
    before.hash == after.hash && before.validated && !after.validated
}

/// Asking for what `twin` already is makes it the latest again. It keeps its name.
fn return_to(
    twin: Scoring,
    wanted_name: Option<&str>,
    run: &RunFile,
    lock: &Lock,
    events: &Events,
) -> Result<Scored, Error> {
    if run.latest_scoring()?.id != twin.id {
        run.return_to_scoring(lock, twin.id)?;
        events.note(Note::LatestAgain(twin.name.clone()));
    }
    if let Some(wanted) = wanted_name
        && wanted != twin.name
    {
        events.warn(Warning::ScoringNameUnused {
            wanted: wanted.to_owned(),
            twin: twin.name.clone(),
        });
    }
    Ok(Scored::Unchanged { twin: twin.name })
}

/// A scoring that starts from a reviewed one goes by the run's reviews too.
pub(crate) fn inherited_reviews(run: &RunFile, base: &Scoring) -> Result<Option<Reviews>, Error> {
    if base.basis.review.is_none() {
        return Ok(None);
    }
    Ok(Some(Reviews::load(run)?))
}

/// For a scoring that differs from `base` only in the scorer's version.
pub(crate) fn name_for_this_scorer(base: &Scoring) -> String {
    format!("{}-scorer-{}", base.name, repeval_scorer::VERSION)
}

/// `wanted`, with a number after it if a scoring has that name.
pub(crate) fn free_name(run: &RunFile, wanted: &str) -> Result<String, Error> {
    let scorings = run.scorings()?;
    let is_free = |name: &String| scorings.iter().all(|scoring| scoring.name != *name);
    let wanted = without_commas(wanted);
    Ok(numbered(&wanted, '-').find(is_free).unwrap_or_default())
}

/// `compare` takes its sides apart at commas.
fn without_commas(name: &str) -> String {
    name.replace(',', "-")
}

fn check_decision(verifier: &Verifier, path: &Path, task: &Task) -> Result<(), UndeclaredDecision> {
    let Some(decision) = &task.labels.decision else {
        return Ok(());
    };
    let declared = verifier.decisions_of(&task.family);
    if declared.iter().any(|branch| branch.name == *decision) {
        return Ok(());
    }
    Err(UndeclaredDecision {
        verifier: path.to_owned(),
        family: task.family.clone(),
        task: task.id.clone(),
        decision: decision.clone(),
    })
}

//! Goes through the plan: each trial's id, its ending and its scores.

use repeval_core::identity::{
    CellHash, Fingerprint, Tooling, cell_hashes, earliest_cell_hashes, imported_trial_id, trial_id,
};
use repeval_core::{Ending, Split, Status, Task, Transcript};
use repeval_runner::Terms;
use repeval_scorer::{Case, Contracts};
use repeval_storage::{RunFile, ScoreAudit, Scoring, StoredTrial, TrialReader, TrialRow};

use super::ledger::{Flaw, Gap, Ledger, Part};
use super::plan::{self, Place};
use super::scores::{Finished, Judging};
use crate::Error;

struct Walk<'a> {
    run: &'a RunFile,
    scorings: &'a [Scoring],
    /// One for each scoring.
    judgings: &'a [Option<Judging<'a>>],
    cell_hashes: Vec<CellHash>,
    /// Empty unless the run is old enough to have ids of that kind.
    earliest_cell_hashes: Vec<CellHash>,
    reader: TrialReader,
    contracts: Contracts,
    audit: ScoreAudit<'a>,
}

pub(super) fn check(
    run: &RunFile,
    scorings: &[Scoring],
    judgings: &[Option<Judging<'_>>],
    ledger: &mut Ledger,
) -> Result<(), Error> {
    let mut walk = Walk {
        run,
        scorings,
        judgings,
        cell_hashes: cell_hashes(&run.experiment, &scorings[0].verifier),
        earliest_cell_hashes: match scorings[0].scorer_version {
            1 => earliest_cell_hashes(&run.experiment),
            _ => Vec::new(),
        },
        reader: TrialReader::new(scorings.iter().map(|scoring| scoring.id).collect()),
        contracts: Contracts::default(),
        audit: ScoreAudit::new(run)?,
    };
    let mut places = Vec::new();
    run.each_trial_row(|row| {
        if let Err(error) = walk.check_trial(&row, ledger) {
            let flaw = Flaw::of_damage(error)?;
            ledger.enter(Part::Trials, format!("trial {}", row.id), [flaw]);
        }
        places.push(Place {
            task: row.task,
            cell: row.cell,
            repeat: row.repeat,
        });
        Ok::<_, Error>(())
    })?;
    plan::check(run, places, ledger)
}

impl Walk<'_> {
    fn check_trial(&mut self, row: &TrialRow, ledger: &mut Ledger) -> Result<(), Error> {
        let experiment = &self.run.experiment;
        let trial = self.reader.trial(self.run, row.position)?;
        let terms = Terms::of(&trial, experiment, &self.contracts)?;
        let task = &trial.task;
        let name = format!("trial {} ({}/{})", trial.id, task.family, task.id);
        let tries = self.run.tries(&trial);

        let mut flaws = Vec::new();
        flaws.extend(Flaw::between(
            "its id",
            &trial.id,
            self.id_of(&trial, &terms),
        ));
        let is_dev = task.split == Split::Dev;
        flaws.extend(Flaw::between("preflight", row.is_preflight, is_dev));
        if !row.has_its_ending || (tries.is_none() && trial.status != Status::Pending) {
            flaws.push(Flaw::OtherEnding);
        }
        if let (Some(stored), Some(tries)) = (row.answer_hash, &tries) {
            let fresh = answer_hash(&tries.first, terms.case(task));
            flaws.extend(Flaw::between("its answer's hash", stored, fresh));
        }
        if trial.status == Status::Pending && self.has_any_score(&trial)? {
            flaws.push(Flaw::ScoredWhilePending);
        }
        ledger.enter(Part::Trials, &name, flaws);

        let Some(tries) = &tries else {
            return Ok(());
        };
        let all_labels = std::iter::once(&task.labels).chain(&trial.other_labels);
        let scorings = self.scorings.iter().zip(self.judgings).zip(all_labels);
        for ((scoring, judging), labels) in scorings {
            // A rescore leaves the preflight out.
            if is_dev && scoring.is_post_hoc() {
                continue;
            }
            let Some(judging) = judging else {
                ledger.pass_over(Gap::NotJudged(scoring.name.clone()));
                continue;
            };
            let labelled = Task {
                labels: labels.clone(),
                ..task.clone()
            };
            let finished = Finished {
                name: &name,
                trial: &trial,
                case: terms.case(&labelled),
                condition: experiment.condition_of(trial.cell),
                tries,
            };
            judging.check(&finished, &self.audit, ledger)?;
        }
        Ok(())
    }

    fn id_of(&self, trial: &StoredTrial, terms: &Terms<'_>) -> String {
        let experiment = &self.run.experiment;
        if let (Some(import), Some(imported)) = (&experiment.import, &trial.imported) {
            let file = import.files.get(imported.file);
            let hash = file.map_or("", |file| &file.sha256);
            return imported_trial_id(hash, experiment, trial.cell, &trial.task, trial.repeat);
        }
        let tooling = Tooling::of(experiment, terms.case(&trial.task).family);
        let mut fingerprint = Fingerprint::of(&tooling, &trial.task, &trial.prompt);
        if experiment.model_of(trial.cell).provider.is_application() {
            fingerprint = fingerprint.with_input(&trial.task);
        }
        let id_under = |cell: CellHash| trial_id(cell, fingerprint, trial.repeat);
        let earliest = self.earliest_cell_hashes.get(trial.cell).copied();
        let as_at_first = earliest.map(id_under).filter(|id| *id == trial.id);
        as_at_first.unwrap_or_else(|| id_under(self.cell_hashes[trial.cell]))
    }

    fn has_any_score(&self, trial: &StoredTrial) -> Result<bool, Error> {
        for scoring in self.scorings {
            if self.audit.has_score(scoring.id, trial.position)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Calls that are written in the reply's text count, as they did when the trial ended.
fn answer_hash(transcript: &Transcript, case: Case<'_>) -> i64 {
    let mut transcript = transcript.clone();
    if let Ending::Reply(reply) = &mut transcript.ending {
        **reply = case.with_written_calls(reply).into_owned();
    }
    transcript.answer_hash()
}

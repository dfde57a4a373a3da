//! Judges a run's stored replies again. No network, no key and no suite folder is involved.

use std::collections::HashMap;
use std::sync::mpsc::{self, SyncSender};
use std::{mem, panic, thread};

use repeval_core::{Labels, Score, Task};
use repeval_scorer::Contracts;
use repeval_storage::{Lock, NewScoring, Position, RunFile, Scoring, ScoringId};

use super::verifying::Verifying;
use crate::error::Error;
use crate::terms::Terms;

const SCORES_A_PAGE: usize = 64;
const PAGES_AHEAD: usize = 2;

/// Labels by family, and then by task id.
type Corrections = HashMap<String, HashMap<String, Labels>>;

pub enum Rescored {
    Added(ScoringId),
    /// The run already has a scoring with this verifier and these labels, and is unchanged.
    Same(Box<Scoring>),
}

/// Tasks that `corrected` lacks keep the labels of `base`. All is stored, or nothing.
pub fn rescore(
    run: &RunFile,
    lock: &Lock,
    new: NewScoring<'_>,
    verifying: &Verifying,
    base: ScoringId,
    corrected: &Corrections,
) -> Result<Rescored, Error> {
    let experiment = &run.experiment;
    let mut draft = run.draft_scoring(lock, new)?;
    run.each_task(base, |index, mut task, _| {
        correct(&mut task, corrected);
        let layers = experiment
            .family(&task.family)
            .map(|family| verifying.layers(family, &task));
        draft.add_labels(index, &task, &layers.unwrap_or_default())
    })?;
    if let Some(twin) = draft.seal_labels()? {
        return Ok(Rescored::Same(twin.into()));
    }

    // Judging has a thread of its own, so that it goes on while scores are written.
    let same_run = run.reopen()?;
    let (sender, pages) = mpsc::sync_channel(PAGES_AHEAD);
    thread::scope(|scope| {
        let judging =
            scope.spawn(move || judge_all(&same_run, verifying, base, corrected, &sender));
        for (position, score) in pages.into_iter().flatten() {
            draft.add_score(position, &score)?;
        }
        judging
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })?;
    let id = draft.id();
    draft.commit()?;
    Ok(Rescored::Added(id))
}

fn judge_all(
    run: &RunFile,
    verifying: &Verifying,
    base: ScoringId,
    corrected: &Corrections,
    pages: &SyncSender<Vec<(Position, Score)>>,
) -> Result<(), Error> {
    let experiment = &run.experiment;
    let contracts = Contracts::default();
    let mut page = Vec::new();
    let mut is_wanted = true;
    run.each_finished(base, |mut trial, tries| {
        if !is_wanted {
            // Writing has failed, and reports that itself.
            return Ok(());
        }
        correct(&mut trial.task, corrected);
        let terms = Terms::of(&trial, experiment, &contracts)?;
        let condition = experiment.condition_of(trial.cell);
        let score = verifying.score_tries(&trial.id, terms.case(&trial.task), condition, &tries);
        page.push((trial.position, score));
        if page.len() == SCORES_A_PAGE {
            is_wanted = pages.send(mem::take(&mut page)).is_ok();
        }
        Ok::<_, Error>(())
    })?;
    let _ = pages.send(page);
    Ok(())
}

fn correct(task: &mut Task, corrected: &Corrections) {
    if let Some(of_family) = corrected.get(&task.family)
        && let Some(labels) = of_family.get(&task.id)
    {
        task.labels = labels.clone();
    }
}

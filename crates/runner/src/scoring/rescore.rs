//! Judges a run's stored replies again. No network, no key and no suite folder is involved.

use std::collections::HashMap;

use repeval_core::{Labels, Task};
use repeval_scorer::Contracts;
use repeval_storage::{Lock, NewScoring, RunFile, Scoring, ScoringId, StoredTrial};

use super::verifying::Verifying;
use crate::error::Error;
use crate::terms::Terms;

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

    let contracts = Contracts::default();
    let judge = |mut trial: StoredTrial, tries| {
        correct(&mut trial.task, corrected);
        let terms = Terms::of(&trial, experiment, &contracts)?;
        let condition = experiment.condition_of(trial.cell);
        let score = verifying.score_tries(&trial.id, terms.case(&trial.task), condition, &tries);
        Ok::<_, Error>((trial.position, score))
    };
    let store = |(position, score)| Ok(draft.add_score(position, &score)?);
    // The run's own connection is busy with the draft.
    run.reopen()?
        .snapshot()?
        .each_finished(base, judge, store)?;

    let id = draft.id();
    draft.commit()?;
    Ok(Rescored::Added(id))
}

fn correct(task: &mut Task, corrected: &Corrections) {
    if let Some(of_family) = corrected.get(&task.family)
        && let Some(labels) = of_family.get(&task.id)
    {
        task.labels = labels.clone();
    }
}

//! Judges a run's stored replies again. No network, no key and no suite folder is involved.

use std::collections::HashMap;

use repeval_core::{Labels, Task};
use repeval_scorer::{Case, Contracts};
use repeval_storage::{Lock, NewScoring, RunFile, Scoring, ScoringId};

use crate::run::terms;
use crate::{Error, Verifying};

pub enum Rescored {
    Added(ScoringId),
    /// The run already has a scoring with this verifier and these labels, and is unchanged.
    Same(Box<Scoring>),
}

/// `corrected` has labels by family and task id; other tasks keep those of `base`. All is stored, or nothing.
pub fn rescore(
    run: &RunFile,
    lock: &Lock,
    new: NewScoring<'_>,
    verifying: &Verifying,
    base: ScoringId,
    corrected: &HashMap<String, HashMap<String, Labels>>,
) -> Result<Rescored, Error> {
    let mut draft = run.draft_scoring(lock, new)?;
    run.each_task(base, |index, task, _| {
        let labels = corrected
            .get(&task.family)
            .and_then(|labels| labels.get(&task.id));
        let task = Task {
            labels: labels.cloned().unwrap_or(task.labels),
            ..task
        };
        let layers = run
            .experiment
            .family(&task.family)
            .map(|family| verifying.layers(family, &task));
        draft.add_labels(index, &task, &layers.unwrap_or_default())
    })?;
    if let Some(twin) = draft.seal_labels()? {
        return Ok(Rescored::Same(twin.into()));
    }

    let (id, contracts) = (draft.id(), Contracts::default());
    run.each_finished(base, |mut trial, tries| {
        if let Some(labels) = corrected
            .get(&trial.task.family)
            .and_then(|labels| labels.get(&trial.task.id))
        {
            trial.task.labels = labels.clone();
        }
        let (family, contract) = terms(&run.experiment, &contracts, &trial)?;
        let (case, condition) = (
            Case {
                family,
                task: &trial.task,
                contract: &contract,
            },
            run.experiment.condition_of(trial.cell),
        );
        Ok::<_, Error>(draft.add_score(
            trial.position,
            &verifying.score_tries(&trial.id, case, condition, &tries),
        )?)
    })?;
    draft.commit()?;
    Ok(Rescored::Added(id))
}

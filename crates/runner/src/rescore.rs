//! Judges a run's stored replies again. No network, no key and no suite folder is involved.

use std::collections::HashMap;

use repeval_core::{Labels, Status, Task};
use repeval_scorer::{Case, Contracts};
use repeval_storage::{JobReader, Lock, NewScoring, Phase, Position, RunFile, Scoring, ScoringId, Select};

use crate::run::terms;
use crate::{Error, Verifying};

const PAGE: usize = 512;

pub enum Rescored {
    Added(ScoringId),
    /// The run already has a scoring with this verifier and these labels, and is unchanged.
    Same(Box<Scoring>),
}

/// `corrected` has labels by family and task id; other tasks keep their frozen ones. All is stored, or nothing.
pub fn rescore(
    run: &RunFile,
    lock: &Lock,
    new: NewScoring<'_>,
    verifying: &Verifying,
    corrected: &HashMap<String, HashMap<String, Labels>>,
) -> Result<Rescored, Error> {
    let mut draft = run.draft_scoring(lock, new)?;
    run.each_task(ScoringId::FROZEN, |index, task, _| {
        let labels = corrected.get(&task.family).and_then(|labels| labels.get(&task.id));
        let task = Task { labels: labels.cloned().unwrap_or(task.labels), ..task };
        let layers = run.experiment.family(&task.family).map(|family| verifying.scorer().layers(family, &task));
        draft.add_labels(index, &task, &layers.unwrap_or_default())
    })?;
    if let Some(twin) = draft.seal_labels()? {
        return Ok(Rescored::Same(twin.into()));
    }

    let (id, contracts) = (draft.id(), Contracts::default());
    let select = Select {
        cells: (0..run.experiment.cells.len()).collect(),
        statuses: vec![Status::Replied, Status::Error],
        phase: Phase::Measured,
    };
    let (mut reader, mut after) = (JobReader::new(vec![id]), Position::default());
    loop {
        let jobs = reader.page(run, &select, after, PAGE)?;
        let Some(last) = jobs.last() else { break };
        after = last.position;
        for job in &jobs {
            let (family, contract) = terms(&run.experiment, &contracts, job)?;
            let tries = run
                .tries(job)
                .ok_or_else(|| Error::Setup(format!("the run file has lost the reply of trial {}", job.id)))?;
            let (case, condition) =
                (Case { family, task: &job.task, contract: &contract }, run.experiment.condition_of(job.cell));
            draft.add_score(job.position, &verifying.score_tries(&job.id, case, condition, &tries))?;
        }
    }
    draft.commit()?;
    Ok(Rescored::Added(id))
}

//! Writes a suite into a new run file, from which alone the run then reads.

use std::collections::BTreeSet;
use std::path::PathBuf;

use repeval_core::{Schema, Shard};
use repeval_scorer::Scorer;
use repeval_storage::{Adaptation, Frozen, FrozenTask, Lock, RunFile};
use repeval_suite::{RenderedTask, Suite};

use crate::Error;

/// Takes the suite, whose memory the run does not need.
pub(super) fn freeze(
    suite: Suite,
    reuse: &[PathBuf],
    shard: Option<Shard>,
    lock: &Lock,
) -> Result<RunFile, Error> {
    let experiment = &suite.experiment;
    let scorer = Scorer::new(suite.verifier.clone())?;

    let mut indexes = BTreeSet::<usize>::new();
    indexes.extend(suite.planned_tasks());
    indexes.extend(suite.dev_tasks());
    // Each task is rendered as it is written, since all of them at once may not fit in memory.
    let mut tasks = indexes.into_iter().map(|index| {
        let RenderedTask { task, prompts } = suite.task(index);
        let layers = match experiment.family(&task.family) {
            Some(family) => scorer.layers(family, &task),
            None => BTreeSet::new(),
        };
        FrozenTask {
            index,
            task,
            prompts,
            layers,
        }
    });

    let mut adaptations = Vec::new();
    for cell in 0..experiment.cells.len() {
        let Some(platform) = experiment.adapts_to(cell) else {
            continue;
        };
        for used in suite.schemas_of(cell) {
            let contract = used.schema;
            let sent = Schema::new(repeval_schema::adapt(&contract.value, platform));
            adaptations.push(Adaptation {
                cell,
                contract,
                sent,
            });
        }
    }

    let frozen = Frozen {
        experiment,
        suite_hash: suite.hash(),
        suite_folder: suite.folder(),
        files: suite.files(),
        verifier: &suite.verifier,
        scorer_version: repeval_scorer::VERSION,
        tasks: &mut tasks,
        trials: &mut suite.trials(),
        adaptations,
        reuse,
        shard,
    };
    Ok(RunFile::create(lock, frozen)?)
}

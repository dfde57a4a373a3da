//! Freezes a suite into a new run: its experiment, tasks, verifier and plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{Basis, Experiment, FrozenFile, PlannedTrial, Schema, Shard, Verifier, Word};
use rusqlite::{Connection, named_params, params};

use super::tasks::{FrozenTask, StoredTasks, insert_schema, store_tasks};
use super::{Draft, folder_of, path_between, reuse};
use crate::columns::{Json, Statements};
use crate::database::{connect, format};
use crate::error::InFile;
use crate::scorings::insert_scoring;
use crate::{Lock, NewScoring, Result, RunFile, ScoringId, TOOL_VERSION, now};

/// Everything that defines a run. Tasks and trials are streamed, so that memory does not grow.
pub struct Frozen<'a> {
    pub experiment: &'a Experiment,
    pub suite_hash: String,
    pub suite_folder: &'a Path,
    pub files: Vec<(FrozenFile, Arc<[u8]>)>,
    pub verifier: &'a Verifier,
    pub scorer_version: u32,
    pub tasks: &'a mut dyn Iterator<Item = FrozenTask>,
    pub trials: &'a mut dyn Iterator<Item = PlannedTrial>,
    pub adaptations: Vec<Adaptation>,
    /// Runs, checked already, whose replies are taken over.
    pub reuse: &'a [PathBuf],
    pub shard: Option<Shard>,
}

/// What a cell sends in place of a contract.
pub struct Adaptation {
    pub cell: usize,
    pub contract: Arc<Schema>,
    pub sent: Schema,
}

impl RunFile {
    /// Creates the run that `lock` is for.
    pub fn create(lock: &Lock, frozen: Frozen<'_>) -> Result<Self> {
        let run = lock.run();
        let sources = frozen.reuse;
        let experiment = frozen.experiment;
        let draft = Draft::new(lock)?;
        let mut connection = connect::draft(draft.path()).in_file(run)?;
        fill(&mut connection, run, frozen).in_file(run)?;
        reuse::take_over(&connection, run, experiment, sources)?;
        draft.publish(connection)
    }
}

fn fill(connection: &mut Connection, run: &Path, frozen: Frozen<'_>) -> rusqlite::Result<()> {
    let experiment = frozen.experiment;
    connection.execute_batch("BEGIN")?;
    format::create(connection)?;
    let suite_folder = path_between(&folder_of(run), frozen.suite_folder);
    insert_run(
        connection,
        experiment,
        &frozen.suite_hash,
        &suite_folder,
        frozen.shard,
    )?;
    insert_cells(connection, experiment)?;
    for Adaptation {
        cell,
        contract,
        sent,
    } in &frozen.adaptations
    {
        insert_schema(connection, sent)?;
        connection.change(
            "INSERT INTO adaptation (cell, schema_hash, sent_hash) VALUES (?, ?, ?)",
            params![cell, contract.hash, sent.hash],
        )?;
    }

    let StoredTasks { labels, dev_tasks } = store_tasks(connection, experiment, frozen.tasks)?;
    let scoring = NewScoring {
        name: &frozen.verifier.name,
        verifier: frozen.verifier,
        basis: &Basis::default(),
        files: &frozen.files,
        scorer_version: frozen.scorer_version,
    };
    let identity = labels.identity(scoring);
    insert_scoring(connection, ScoringId::FROZEN, scoring, &identity)?;
    insert_trials(connection, frozen.trials, &dev_tasks)?;
    connection.execute_batch("COMMIT")
}

/// `suite_folder` is as seen from the run's.
pub(super) fn insert_run(
    connection: &Connection,
    experiment: &Experiment,
    suite_hash: &str,
    suite_folder: &Path,
    shard: Option<Shard>,
) -> rusqlite::Result<()> {
    let shard = shard.unwrap_or(Shard { index: 1, count: 1 });
    connection.change(
        "INSERT INTO run (id, name, suite_hash, suite_folder, tool_version, created_at,
                          shard, shards, experiment)
         VALUES (1, :name, :suite_hash, :suite_folder, :tool_version, :created_at,
                 :shard, :shards, :experiment)",
        named_params! {
            ":name": experiment.name,
            ":suite_hash": suite_hash,
            ":suite_folder": suite_folder.to_string_lossy(),
            ":tool_version": TOOL_VERSION,
            ":created_at": now(),
            ":shard": shard.index,
            ":shards": shard.count,
            ":experiment": Json(experiment),
        },
    )
}

pub(super) fn insert_cells(
    connection: &Connection,
    experiment: &Experiment,
) -> rusqlite::Result<()> {
    for index in 0..experiment.cells.len() {
        let model = experiment.model_of(index);
        connection.change(
            "INSERT INTO cell (id, model, condition, requested_model, output_mode)
             VALUES (:id, :model, :condition, :requested_model, :output_mode)",
            named_params! {
                ":id": index,
                ":model": model.name,
                ":condition": experiment.condition_of(index).name,
                ":requested_model": model.model,
                ":output_mode": experiment.known_mode(index).map_or("", Word::as_str),
            },
        )?;
    }
    Ok(())
}

/// The trials of dev tasks are the preflight.
fn insert_trials(
    connection: &Connection,
    trials: &mut dyn Iterator<Item = PlannedTrial>,
    dev_tasks: &BTreeSet<usize>,
) -> rusqlite::Result<()> {
    let mut insert = connection.prepare(
        "INSERT INTO trial (id, cell, task, repeat, preflight)
         VALUES (:id, :cell, :task, :repeat, :preflight)",
    )?;
    for trial in trials {
        insert.execute(named_params! {
            ":id": trial.id,
            ":cell": trial.cell,
            ":task": trial.task,
            ":repeat": trial.repeat,
            ":preflight": dev_tasks.contains(&trial.task),
        })?;
    }
    Ok(())
}

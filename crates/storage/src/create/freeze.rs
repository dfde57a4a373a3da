//! Freezes a suite into a new run: its experiment, tasks, prompts, verifier and plan.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{
    Basis, Experiment, FrozenFile, Hasher, Layer, PlannedTrial, Prompt, Schema, Setup, Shard,
    Split, Task, Verifier, Word,
};
use rusqlite::{Connection, named_params, params};

use super::{Draft, folder_of, path_between, reuse};
use crate::columns::{Json, Statements};
use crate::database::{connect, format};
use crate::differences::{Bases, Kind};
use crate::error::InFile;
use crate::scorings::{LabelWriter, insert_scoring};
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

pub struct FrozenTask {
    pub index: usize,
    pub task: Task,
    /// One for each condition, in order.
    pub prompts: Vec<Prompt>,
    /// Those that apply to it.
    pub layers: BTreeSet<Layer>,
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
        let draft = Draft::new(lock)?;
        let connection = connect::draft(draft.path()).in_file(run)?;
        fill(&connection, run, frozen).in_file(run)?;
        reuse::take_over(&connection, run, sources)?;
        draft.publish(connection)
    }
}

fn fill(connection: &Connection, run: &Path, frozen: Frozen<'_>) -> rusqlite::Result<()> {
    let experiment = frozen.experiment;
    connection.execute_batch("BEGIN")?;
    format::create(connection)?;
    insert_run(connection, run, &frozen)?;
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

    let mut labels = LabelWriter::new(ScoringId::FROZEN);
    let mut prompt_writer = PromptWriter::new(connection, experiment);
    let mut dev_tasks = BTreeSet::new();
    for FrozenTask {
        index,
        task,
        prompts,
        layers,
    } in frozen.tasks
    {
        insert_task(connection, index, &task)?;
        labels.add(connection, index, &task, &layers)?;
        prompt_writer.add(index, &task, &prompts)?;
        if task.split == Split::Dev {
            dev_tasks.insert(index);
        }
    }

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

fn insert_run(connection: &Connection, run: &Path, frozen: &Frozen<'_>) -> rusqlite::Result<()> {
    let suite_folder = path_between(&folder_of(run), frozen.suite_folder);
    let shard = frozen.shard.unwrap_or(Shard { index: 1, count: 1 });
    connection.change(
        "INSERT INTO run (id, name, suite_hash, suite_folder, tool_version, created_at,
                          shard, shards, experiment)
         VALUES (1, :name, :suite_hash, :suite_folder, :tool_version, :created_at,
                 :shard, :shards, :experiment)",
        named_params! {
            ":name": frozen.experiment.name,
            ":suite_hash": frozen.suite_hash,
            ":suite_folder": suite_folder.to_string_lossy(),
            ":tool_version": TOOL_VERSION,
            ":created_at": now(),
            ":shard": shard.index,
            ":shards": shard.count,
            ":experiment": Json(frozen.experiment),
        },
    )
}

fn insert_cells(connection: &Connection, experiment: &Experiment) -> rusqlite::Result<()> {
    for (index, cell) in experiment.cells.iter().enumerate() {
        let model = experiment.model_of(index);
        connection.change(
            "INSERT INTO cell (id, model, condition, requested_model, output_mode)
             VALUES (:id, :model, :condition, :requested_model, :output_mode)",
            named_params! {
                ":id": index,
                ":model": model.name,
                ":condition": experiment.condition_of(index).name,
                ":requested_model": model.model,
                ":output_mode": cell.output.as_str(),
            },
        )?;
    }
    Ok(())
}

fn insert_schema(connection: &Connection, schema: &Schema) -> rusqlite::Result<()> {
    let sql = "INSERT OR IGNORE INTO schema (hash, text) VALUES (?, ?)";
    connection.change(sql, [&schema.hash, &schema.text])
}

fn insert_task(connection: &Connection, index: usize, task: &Task) -> rusqlite::Result<()> {
    let has_extras = task.extras != Default::default();
    connection.change(
        r#"INSERT INTO task (id, family, name, "group", split, tags,
                             input, documents, tools_withheld, extras)
           VALUES (:id, :family, :name, :group, :split, :tags,
                   :input, :documents, :tools_withheld, :extras)"#,
        named_params! {
            ":id": index,
            ":family": task.family,
            ":name": task.id,
            ":group": task.group,
            ":split": task.split.as_str(),
            ":tags": Json(&task.tags),
            ":input": Json(&task.input),
            ":documents": Json(&task.documents),
            ":tools_withheld": task.tools_withheld,
            ":extras": has_extras.then_some(Json(&task.extras)),
        },
    )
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

/// Stores prompts, and what several of them share only once.
struct PromptWriter<'a> {
    connection: &'a Connection,
    experiment: &'a Experiment,
    bases: Bases,
    setups_by_hash: HashMap<[u8; 32], i64>,
}

impl<'a> PromptWriter<'a> {
    fn new(connection: &'a Connection, experiment: &'a Experiment) -> Self {
        Self {
            connection,
            experiment,
            bases: Bases::default(),
            setups_by_hash: HashMap::new(),
        }
    }

    /// `prompts` has one for each condition, in order.
    fn add(&mut self, index: usize, task: &Task, prompts: &[Prompt]) -> rusqlite::Result<()> {
        for (condition, prompt) in prompts.iter().enumerate() {
            let setup = self.store_setup(&prompt.setup)?;
            let kind = Kind::Prompt {
                condition,
                family: task.family.clone(),
            };
            let text = prompt.message.joined_text();
            let message = self.bases.store(self.connection, kind, &text)?;
            self.connection.change(
                "INSERT INTO prompt (task, condition, setup, base, head, tail, middle)
                 VALUES (:task, :condition, :setup, :base, :head, :tail, :middle)",
                named_params! {
                    ":task": index,
                    ":condition": self.experiment.conditions[condition].name,
                    ":setup": setup,
                    ":base": message.base,
                    ":head": message.head,
                    ":tail": message.tail,
                    ":middle": message.middle,
                },
            )?;
        }
        Ok(())
    }

    fn store_setup(&mut self, setup: &Setup) -> rusqlite::Result<i64> {
        let hash = Hasher::default()
            .json(&setup.preamble)
            .bytes(&setup.schema.hash)
            .json(&setup.tools)
            .finish();
        if let Some(id) = self.setups_by_hash.get(&hash) {
            return Ok(*id);
        }
        insert_schema(self.connection, &setup.schema)?;
        self.connection.change(
            "INSERT INTO setup (preamble, schema_hash, tools) VALUES (?, ?, ?)",
            params![Json(&setup.preamble), setup.schema.hash, Json(&setup.tools)],
        )?;
        let id = self.connection.last_insert_rowid();
        self.setups_by_hash.insert(hash, id);
        Ok(id)
    }
}

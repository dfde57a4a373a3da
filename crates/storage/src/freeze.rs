//! Writes a new run file. It appears whole under its name, or not at all.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{
    Experiment, FrozenFile, Hasher, Layer, PlannedTrial, Prompt, Schema, Setup, Shard, Split, Task,
    Verifier, Word,
};
use rusqlite::{Connection, params};

use crate::columns::Json;
use crate::differences::{Bases, Difference};
use crate::error::InFile;
use crate::lock::with_suffix;
use crate::scorings::{LabelWriter, insert_scoring};
use crate::{Error, Lock, NewScoring, Result, RunFile, ScoringId, TOOL_VERSION, database, now};

/// Everything that defines a run.
pub struct Frozen<'a> {
    pub experiment: &'a Experiment,
    pub suite_hash: String,
    pub suite_folder: &'a Path,
    pub files: Vec<(FrozenFile, Arc<[u8]>)>,
    pub verifier: &'a Verifier,
    pub scorer_version: u32,
    /// Each with its index, its prompt under each condition, and the layers that apply to it.
    pub tasks: &'a mut dyn Iterator<Item = (usize, Task, Vec<Prompt>, BTreeSet<Layer>)>,
    pub trials: &'a mut dyn Iterator<Item = PlannedTrial>,
    /// A cell, a contract, and what the cell sends in its place.
    pub adaptations: Vec<(usize, Arc<Schema>, Schema)>,
    /// Runs, checked already, whose finished trials are taken over.
    pub reuse: &'a [PathBuf],
    pub shard: Option<Shard>,
}

impl RunFile {
    /// Creates the run that `lock` is for.
    pub fn create(lock: &Lock, frozen: Frozen<'_>) -> Result<Self> {
        let folder = path_between(
            &Path::new(".").join(lock.run().with_file_name("")),
            frozen.suite_folder,
        );
        Self::build(lock, |draft| {
            let connection = database::create(draft)?;
            fill(&connection, &folder, frozen).in_file(lock.run())?;
            Ok(connection)
        })
    }

    /// `write` fills an empty file that nobody else can see yet.
    pub(crate) fn build(
        lock: &Lock,
        write: impl FnOnce(&Path) -> Result<Connection>,
    ) -> Result<Self> {
        let path = lock.run();
        if path.symlink_metadata().is_ok() {
            return Err(Error::Exists(path.to_owned()));
        }
        let folder = Path::new(".").join(path.with_file_name(""));
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let draft = builder
            .prefix(".freezing-")
            .tempfile_in(&folder)
            .in_file(path)?;

        let connection = write(draft.path())?;
        connection
            .execute_batch("PRAGMA main.journal_mode = WAL")
            .in_file(path)?;
        connection
            .close()
            .map_err(|(_, error)| error)
            .in_file(path)?;
        draft.as_file().sync_all().in_file(path)?;
        // The log of a deleted run of this name would be played into the new one.
        for suffix in ["-wal", "-shm"] {
            let _ = fs::remove_file(with_suffix(path, suffix));
        }
        draft
            .persist_noclobber(path)
            .map_err(|error| error.error)
            .in_file(path)?;
        Self::with_connection(path, database::open(path)?)
    }
}

fn fill(connection: &Connection, suite_folder: &Path, frozen: Frozen<'_>) -> rusqlite::Result<()> {
    let experiment = frozen.experiment;
    connection.execute_batch("BEGIN")?;
    connection.execute(
        "INSERT INTO run (id, name, suite_hash, suite_folder, tool_version, created_at, experiment) VALUES (1, ?, ?, ?, ?, ?, ?)",
        params![experiment.name, frozen.suite_hash, suite_folder.to_string_lossy(), TOOL_VERSION, now(), Json(experiment)],
    )?;
    if let Some(Shard { index, count }) = frozen.shard {
        connection.execute("UPDATE run SET shard = ?, shards = ?", [index, count])?;
    }
    for cell in 0..experiment.cells.len() {
        let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
        connection.execute(
            "INSERT INTO cell (id, model, condition, requested_model, output_mode) VALUES (?, ?, ?, ?, ?)",
            params![cell, model.name, condition.name, model.model, experiment.cells[cell].output.as_str()],
        )?;
    }

    for (cell, contract, sent) in &frozen.adaptations {
        insert_schema(connection, sent)?;
        connection.execute(
            "INSERT INTO adaptation (cell, schema_hash, sent_hash) VALUES (?, ?, ?)",
            params![cell, contract.hash, sent.hash],
        )?;
    }

    let (mut dev_tasks, mut bases) = (BTreeSet::new(), Bases::default());
    let (mut setups, mut labels) = (Setups::default(), LabelWriter::new(ScoringId::FROZEN));
    for (index, task, prompts, layers) in frozen.tasks {
        let sql = r#"INSERT INTO task (id, family, name, "group", split, tags, input, documents, tools_withheld, extras)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"#;
        connection.prepare_cached(sql)?.execute(params![
            index,
            task.family,
            task.id,
            task.group,
            task.split.as_str(),
            Json(&task.tags),
            Json(&task.input),
            Json(&task.documents),
            task.tools_withheld,
            (task.extras != Default::default()).then_some(Json(&task.extras))
        ])?;
        labels.add(connection, index, &task, &layers)?;
        dev_tasks.extend((task.split == Split::Dev).then_some(index));
        for (number, (condition, prompt)) in experiment.conditions.iter().zip(&prompts).enumerate()
        {
            let setup = setups.id(connection, &prompt.setup)?;
            let message = prompt.message.joined_text();
            let Difference {
                base,
                head,
                middle,
                tail,
            } = bases.store(connection, &(number, task.family.clone()), &message)?;
            let sql = "INSERT INTO prompt (task, condition, setup, base, head, tail, middle) VALUES (?, ?, ?, ?, ?, ?, ?)";
            connection.prepare_cached(sql)?.execute(params![
                index,
                condition.name,
                setup,
                base,
                head,
                tail,
                middle
            ])?;
        }
    }
    let (verifier, scorer_version) = (frozen.verifier, frozen.scorer_version);
    let new = NewScoring {
        name: &verifier.name,
        verifier,
        basis: &Default::default(),
        files: &frozen.files,
        scorer_version,
    };
    insert_scoring(connection, ScoringId::FROZEN, new, &labels.identity(new))?;

    let mut insert = connection
        .prepare("INSERT INTO trial (id, cell, task, repeat, preflight) VALUES (?, ?, ?, ?, ?)")?;
    for trial in frozen.trials {
        insert.execute(params![
            trial.id,
            trial.cell,
            trial.task,
            trial.repeat,
            dev_tasks.contains(&trial.task)
        ])?;
    }
    connection.execute_batch("COMMIT")?;
    frozen
        .reuse
        .iter()
        .try_for_each(|source| crate::transfer::take_over(connection, source))
}

fn insert_schema(connection: &Connection, schema: &Schema) -> rusqlite::Result<usize> {
    connection
        .prepare_cached("INSERT OR IGNORE INTO schema (hash, text) VALUES (?, ?)")?
        .execute([&schema.hash, &schema.text])
}

/// Stores each distinct setup once.
#[derive(Default)]
struct Setups(HashMap<[u8; 32], i64>);

impl Setups {
    fn id(&mut self, connection: &Connection, setup: &Setup) -> rusqlite::Result<i64> {
        let hash = Hasher::default()
            .json(&setup.preamble)
            .bytes(&setup.schema.hash)
            .json(&setup.tools)
            .finish();
        if let Some(id) = self.0.get(&hash) {
            return Ok(*id);
        }
        let schema = &setup.schema;
        insert_schema(connection, schema)?;
        let sql = "INSERT INTO setup (preamble, schema_hash, tools) VALUES (?, ?, ?)";
        let id = connection.prepare_cached(sql)?.insert(params![
            Json(&setup.preamble),
            schema.hash,
            Json(&setup.tools)
        ])?;
        self.0.insert(hash, id);
        Ok(id)
    }
}

/// A relative path, so that a published run does not show how its author's disk is laid out.
fn path_between(from: &Path, to: &Path) -> PathBuf {
    let (Ok(from), Ok(to)) = (from.canonicalize(), Path::new(".").join(to).canonicalize()) else {
        return to.to_owned();
    };
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    from.components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir)
        .chain(to.components().skip(shared))
        .collect()
}

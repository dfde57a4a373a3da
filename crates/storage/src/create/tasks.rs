//! Stores a new run's tasks, with their labels and prompts.

use std::collections::{BTreeSet, HashMap};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use repeval_core::{Experiment, Hasher, Layer, Prompt, Schema, Setup, Split, Task, Word};
use rusqlite::{Connection, named_params, params};

use crate::ScoringId;
use crate::columns::{Json, Statements};
use crate::differences::{Bases, Kind};
use crate::scorings::LabelWriter;

/// Enough to make a handover cheap, and few enough to keep memory flat.
const TASKS_A_HANDOVER: usize = 32;

pub struct FrozenTask {
    pub index: usize,
    pub task: Task,
    /// One for each condition, in order.
    pub prompts: Vec<Prompt>,
    /// Those that apply to it.
    pub layers: BTreeSet<Layer>,
}

pub(super) struct StoredTasks {
    pub(super) labels: LabelWriter,
    pub(super) dev_tasks: BTreeSet<usize>,
}

/// Rendering a task takes about as long as storing it, so the two go on side by side.
pub(super) fn store_tasks(
    connection: &mut Connection,
    experiment: &Experiment,
    tasks: &mut dyn Iterator<Item = FrozenTask>,
) -> rusqlite::Result<StoredTasks> {
    let (sender, handovers) = mpsc::sync_channel(2);
    thread::scope(|scope| {
        let storing = scope.spawn(move || store_all(connection, experiment, handovers));
        loop {
            let handover: Vec<_> = tasks.take(TASKS_A_HANDOVER).collect();
            // If the other thread has failed, it reports that itself.
            if handover.is_empty() || sender.send(handover).is_err() {
                break;
            }
        }
        drop(sender);
        storing
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn store_all(
    connection: &Connection,
    experiment: &Experiment,
    handovers: Receiver<Vec<FrozenTask>>,
) -> rusqlite::Result<StoredTasks> {
    let mut labels = LabelWriter::new(ScoringId::FROZEN);
    let mut prompt_writer = PromptWriter::new(connection, experiment);
    let mut dev_tasks = BTreeSet::new();
    for frozen in handovers.into_iter().flatten() {
        let FrozenTask {
            index,
            task,
            prompts,
            layers,
        } = frozen;
        insert_task(connection, index, &task)?;
        labels.add(connection, index, &task, &layers)?;
        prompt_writer.add(index, &task, &prompts)?;
        if task.split == Split::Dev {
            dev_tasks.insert(index);
        }
    }
    Ok(StoredTasks { labels, dev_tasks })
}

pub(super) fn insert_schema(connection: &Connection, schema: &Schema) -> rusqlite::Result<()> {
    let sql = "INSERT OR IGNORE INTO schema (hash, text) VALUES (?, ?)";
    connection.change(sql, [&schema.hash, &schema.text])
}

pub(super) fn insert_task(
    connection: &Connection,
    index: usize,
    task: &Task,
) -> rusqlite::Result<()> {
    let has_extras = task.extras != Default::default();
    connection.change_in_order(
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

/// Stores prompts, and what several of them share only once.
pub(super) struct PromptWriter<'a> {
    connection: &'a Connection,
    experiment: &'a Experiment,
    bases: Bases,
    setups_by_hash: HashMap<[u8; 32], i64>,
}

impl<'a> PromptWriter<'a> {
    pub(super) fn new(connection: &'a Connection, experiment: &'a Experiment) -> Self {
        Self {
            connection,
            experiment,
            bases: Bases::default(),
            setups_by_hash: HashMap::new(),
        }
    }

    /// `prompts` has one for each condition, in order.
    pub(super) fn add(
        &mut self,
        index: usize,
        task: &Task,
        prompts: &[Prompt],
    ) -> rusqlite::Result<()> {
        for (condition, prompt) in prompts.iter().enumerate() {
            let setup = self.store_setup(&prompt.setup)?;
            let kind = Kind::Prompt {
                condition,
                family: task.family.clone(),
            };
            let text = prompt.message.joined_text();
            let message = self.bases.store(self.connection, kind, &text)?;
            self.connection.change_in_order(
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

    pub(super) fn store_setup(&mut self, setup: &Setup) -> rusqlite::Result<i64> {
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

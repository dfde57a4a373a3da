//! Makes a run of trials that ended elsewhere. Each is stored with its one call and its score.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use repeval_core::{
    CallState, Ending, Experiment, Imported, PlannedTrial, Prompt, Purpose, Score, Status, Usd,
    Word,
};
use rusqlite::{Connection, params};

use super::Draft;
use super::freeze::{insert_cells, insert_run};
use super::tasks::{FrozenTask, PromptWriter, insert_task};
use crate::columns::{Json, Money, Statements};
use crate::database::{connect, format};
use crate::error::InFile;
use crate::scorings::{LabelWriter, insert_score, insert_scoring};
use crate::{Error, Lock, NewScoring, Position, Result, RunFile, ScoringId};

/// Enough to make a handover cheap, and few enough to keep memory flat.
const ROWS_A_HANDOVER: usize = 64;

pub struct ImportedTrial {
    pub planned: PlannedTrial,
    pub imported: Imported,
    /// Where it is not the one that its task has under its condition.
    pub own_prompt: Option<Prompt>,
    pub ending: Ending,
    /// `None` unless the record has the reply.
    pub answer_hash: Option<i64>,
    /// The provider's whole response.
    pub response: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost: Option<Usd>,
    pub latency_ms: Option<u64>,
    pub score: Score,
}

/// Takes the tasks of an import in order, each before its trials.
pub struct ImportFeed<'a> {
    run: &'a Path,
    waiting: Vec<Row>,
    handovers: SyncSender<Vec<Row>>,
}

enum Row {
    Task(Box<FrozenTask>),
    Trial(Box<ImportedTrial>),
}

/// An import with all its trials. Dropped before it is published, it leaves nothing behind.
pub struct ImportDraft<'a> {
    connection: Connection,
    draft: Draft<'a>,
    labels: LabelWriter,
}

impl<'a> ImportDraft<'a> {
    /// Stores what `fill` gives, on a thread of its own. Of `experiment`, only the conditions count.
    pub fn fill<E: From<Error>>(
        lock: &'a Lock,
        experiment: &Experiment,
        fill: impl FnOnce(&mut ImportFeed<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        let run = lock.run();
        let draft = Draft::new(lock)?;
        let mut connection = connect::draft(draft.path()).in_file(run)?;
        let (handovers, received) = mpsc::sync_channel(2);
        let (filled, stored) = thread::scope(|scope| {
            let connection = &mut connection;
            let storing = scope.spawn(move || store_all(connection, experiment, received));
            let mut feed = ImportFeed {
                run,
                waiting: Vec::new(),
                handovers,
            };
            let filled = fill(&mut feed).and_then(|()| Ok(feed.hand_over()?));
            drop(feed);
            let stored = storing
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            (filled, stored)
        });
        // A failure to store makes the feed fail too, and is the reason.
        let labels = stored.in_file(run)?;
        filled?;
        Ok(Self {
            connection,
            draft,
            labels,
        })
    }

    /// What an import comes to is known only once all its records have been seen.
    pub fn publish(
        self,
        experiment: &Experiment,
        import_hash: &str,
        scoring: NewScoring<'_>,
    ) -> Result<RunFile> {
        let connection = &self.connection;
        let run = self.draft.run;
        insert_run(connection, experiment, import_hash, Path::new(""), None).in_file(run)?;
        insert_cells(connection, experiment).in_file(run)?;
        let identity = self.labels.identity(scoring);
        insert_scoring(connection, ScoringId::FROZEN, scoring, &identity).in_file(run)?;
        connection.execute_batch("COMMIT").in_file(run)?;
        self.draft.publish(self.connection)
    }
}

impl ImportFeed<'_> {
    pub fn add_task(&mut self, task: FrozenTask) -> Result<()> {
        self.add(Row::Task(task.into()))
    }

    pub fn add_trial(&mut self, trial: ImportedTrial) -> Result<()> {
        self.add(Row::Trial(trial.into()))
    }

    fn add(&mut self, row: Row) -> Result<()> {
        self.waiting.push(row);
        if self.waiting.len() < ROWS_A_HANDOVER {
            return Ok(());
        }
        self.hand_over()
    }

    fn hand_over(&mut self) -> Result<()> {
        let sent = self.handovers.send(std::mem::take(&mut self.waiting));
        sent.map_err(|_| Error::io(self.run, "the writer has stopped"))
    }
}

fn store_all(
    connection: &Connection,
    experiment: &Experiment,
    handovers: Receiver<Vec<Row>>,
) -> rusqlite::Result<LabelWriter> {
    connection.execute_batch("BEGIN")?;
    format::create(connection)?;
    // No request is known, so every call's is this empty one.
    connection.execute_batch("INSERT INTO base (id, bytes) VALUES (0, x'')")?;

    let mut labels = LabelWriter::new(ScoringId::FROZEN);
    let mut prompts = PromptWriter::new(connection, experiment);
    let mut position = Position::default();
    for row in handovers.into_iter().flatten() {
        match row {
            Row::Task(frozen) => {
                insert_task(connection, frozen.index, &frozen.task)?;
                labels.add(connection, frozen.index, &frozen.task, &frozen.layers)?;
                prompts.add(frozen.index, &frozen.task, &frozen.prompts)?;
            }
            Row::Trial(trial) => {
                position = position.next();
                insert_trial(connection, position, &trial)?;
                insert_call(connection, position, &trial)?;
                insert_origin(connection, position, &trial, &mut prompts)?;
                insert_score(connection, ScoringId::FROZEN, position, &trial.score)?;
            }
        }
    }
    Ok(labels)
}

/// A trial and its one call have the same number.
fn insert_trial(
    connection: &Connection,
    position: Position,
    trial: &ImportedTrial,
) -> rusqlite::Result<()> {
    let planned = &trial.planned;
    let (status, call, cause, message) = match &trial.ending {
        Ending::Reply(_) => (Status::Replied, Some(position), None, None),
        Ending::Error { cause, message } => {
            (Status::Error, None, Some(cause.as_str()), Some(message))
        }
    };
    connection.change(
        "INSERT INTO trial (
           position, id, cell, task, repeat, preflight,
           status, final_call, answer_hash, error_cause, error_message
         ) VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?)",
        params![
            position,
            planned.id,
            planned.cell,
            planned.task,
            planned.repeat,
            status.as_str(),
            call,
            trial.answer_hash,
            cause,
            message,
        ],
    )
}

/// When it was made is not known, for which the empty text stands.
fn insert_call(
    connection: &Connection,
    position: Position,
    trial: &ImportedTrial,
) -> rusqlite::Result<()> {
    let (state, reply, error) = match &trial.ending {
        Ending::Reply(reply) => (CallState::Replied, Some(reply), None),
        Ending::Error { message, .. } => (CallState::Failed, None, Some(message)),
    };
    let usage = reply.and_then(|reply| reply.usage);
    let text = reply.filter(|_| trial.answer_hash.is_some());
    let tool_calls = reply
        .map(|reply| &reply.tool_calls)
        .filter(|calls| !calls.is_empty());
    connection.change(
        "INSERT INTO call (
           turn, attempt, started_at, request_base, request_head, request_tail, request_middle,
           id, trial, purpose, state, error, response, cost_usd, latency_ms,
           input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
           returned_model, upstream, fingerprint, stop, raw_stop, malformed, text, tool_calls
         ) VALUES (1, 1, '', 0, 0, 0, '', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            position,
            position,
            Purpose::Trial.as_str(),
            state.as_str(),
            error,
            trial.response.as_ref().map(String::as_bytes),
            trial.cost.map(Money),
            trial.latency_ms,
            trial.input_tokens,
            trial.output_tokens,
            usage.map(|usage| usage.cache_read_tokens),
            usage.map(|usage| usage.cache_write_tokens),
            usage.map(|usage| usage.reasoning_tokens),
            reply.map(|reply| &reply.returned_model),
            reply.map(|reply| &reply.upstream),
            reply.map(|reply| &reply.fingerprint),
            reply.map(|reply| reply.stop.as_str()),
            reply.map(|reply| &reply.raw_stop),
            reply.map(|reply| reply.malformed),
            text.map(|reply| &reply.text),
            tool_calls.map(Json),
        ],
    )
}

fn insert_origin(
    connection: &Connection,
    position: Position,
    trial: &ImportedTrial,
    prompts: &mut PromptWriter<'_>,
) -> rusqlite::Result<()> {
    let imported = &trial.imported;
    let own_prompt = trial.own_prompt.as_ref();
    let setup = own_prompt.map(|prompt| prompts.store_setup(&prompt.setup));
    connection.change(
        "INSERT INTO imported (
           trial, file, number, answer, has_schema, verdict, scores, own_setup, own_message
         ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            position,
            imported.file,
            imported.number,
            imported.answer.as_str(),
            imported.has_schema,
            imported.verdict.as_str(),
            (!imported.scores.is_empty()).then_some(Json(&imported.scores)),
            setup.transpose()?,
            own_prompt.map(|prompt| prompt.message.joined_text()),
        ],
    )
}

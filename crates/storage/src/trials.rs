//! Reads trials with all that is needed to run them on, or to judge them again.

use std::collections::HashMap;
use std::sync::Arc;

use repeval_core::{
    Ending, Labels, Message, Prompt, Reply, Schema, Setup, Status, Task, ToolCall, ToolRecord, Transcript, Tries, Usage,
};
use rusqlite::{Row, params};

use crate::columns::Typed;
use crate::differences::Difference;
use crate::error::InFile;
use crate::{Error, Result, RunFile, ScoringId};

/// A trial's place in the order of running, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId(pub(crate) i64);

impl std::fmt::Display for CallId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One trial, as far as it has come.
#[derive(Debug)]
pub struct Job {
    pub position: Position,
    pub id: String,
    pub cell: usize,
    pub repeat: u32,
    pub status: Status,
    pub reused_from: Option<String>,
    /// With the labels of the reader's first scoring.
    pub task: Task,
    /// Those of its other scorings.
    pub other_labels: Vec<Labels>,
    pub prompt: Prompt,
    /// What is sent in place of the prompt's schema.
    pub adapted_schema: Option<Arc<Schema>>,
    pub history: History,
    /// `None` while the trial is pending.
    ending: Option<StoredEnding>,
}

#[derive(Debug)]
enum StoredEnding {
    Reply { call: CallId, repaired_call: Option<CallId> },
    Error(Ending),
}

#[derive(Debug, Default)]
pub struct History {
    /// One for each turn that was answered.
    pub replies: Vec<(CallId, Reply)>,
    /// Calls made for the next turn that brought no reply.
    pub failed_attempts: u32,
    pub tool_calls: Vec<ToolRecord>,
}

/// Which trials to read.
#[derive(Clone, Debug)]
pub struct Select {
    pub cells: Vec<usize>,
    pub statuses: Vec<Status>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Preflight,
    /// The trials that rates are made of.
    Measured,
}

/// Reads trials of one run, remembering the setups that they share.
pub struct JobReader {
    scorings: Vec<ScoringId>,
    setups: HashMap<i64, Arc<Setup>>,
    reads_prompts: bool,
}

const TASK_COLUMNS: &str = r#"family, name, "group", split, tags, input, documents, tools_withheld, expect, decision"#;
/// Each query of tasks has their `extras` in this column.
const EXTRAS: usize = 10;

impl JobReader {
    /// Keeps memory flat when every task has a setup of its own.
    const CACHED_SETUPS: usize = 256;
    /// A page ends early once its inputs and replies add up to this.
    const PAGE_BYTES: usize = 4 << 20;

    pub fn new(scorings: Vec<ScoringId>) -> Self {
        Self { scorings, setups: HashMap::new(), reads_prompts: true }
    }

    /// For judging and exporting, which need no more than the setup: each prompt's last message is left empty.
    pub fn without_prompts(scoring: ScoringId) -> Self {
        Self { reads_prompts: false, ..Self::new(vec![scoring]) }
    }

    /// Up to `limit` trials after `after`. Empty at the end.
    pub fn page(&mut self, run: &RunFile, select: &Select, after: Position, limit: usize) -> Result<Vec<Job>> {
        let (trials, only) = match select.phase {
            Phase::Preflight => ("trial INDEXED BY trial_in_preflight", "AND preflight"),
            Phase::Measured => ("measured_trial AS trial", ""),
        };
        let sql = format!(
            "{} WHERE position > ?2 AND (status IN ({statuses}) {unanswered}) AND +trial.cell IN ({cells}) {only} ORDER BY position LIMIT ?3",
            query(trials),
            statuses = select.statuses.iter().map(|status| format!("'{status}'")).collect::<Vec<_>>().join(", "),
            unanswered = if select.statuses.contains(&Status::Error) { "OR error_message IS NOT NULL" } else { "" },
            cells = select.cells.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
        );
        // The page holds one read lock, and none is held between pages, so that the log can be folded in.
        let mut read = || {
            let mut statement = run.connection.prepare_cached(&sql)?;
            let mut rows = statement.query(params![self.scoring().0, after.0, limit])?;
            let (mut jobs, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next()?.filter(|_| bytes <= Self::PAGE_BYTES) {
                let job = self.read(run, row)?;
                bytes += job.history.replies.iter().map(|(_, reply)| reply.text.len()).sum::<usize>();
                bytes += row.get_ref(5)?.as_bytes()?.len() + row.get_ref(6)?.as_bytes()?.len();
                jobs.push(job);
            }
            Ok::<_, rusqlite::Error>(jobs)
        };
        read().in_file(run.path())
    }

    fn scoring(&self) -> ScoringId {
        self.scorings.first().copied().unwrap_or(ScoringId::FROZEN)
    }

    pub fn job(&mut self, run: &RunFile, position: Position) -> Result<Job> {
        static SQL: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| query("trial") + " WHERE position = ?2");
        let parameters = [self.scoring().0, position.0];
        run.connection
            .prepare_cached(&SQL)
            .and_then(|mut statement| statement.query_row(parameters, |row| self.read(run, row)))
            .in_file(run.path())
    }

    /// From a row of [`query`].
    fn read(&mut self, run: &RunFile, row: &Row<'_>) -> rusqlite::Result<Job> {
        let (Self { scorings, setups, reads_prompts }, connection) = (self, &run.connection);
        let (position, task) = (Position(row.get(26)?), task(row)?);
        let other_labels = |scoring: &ScoringId| {
            let mut statement =
                connection.prepare_cached("SELECT expect, decision FROM label WHERE scoring = ? AND task = ?")?;
            statement.query_row([scoring.0, row.get(19)?], |row| labels(row, 0))
        };
        let ending = match (row.get::<_, Option<i64>>(14)?, row.maybe_word(15)?) {
            (Some(call), _) => Some(StoredEnding::Reply {
                call: CallId(call),
                repaired_call: row.get::<_, Option<_>>(20)?.map(CallId),
            }),
            (_, Some(cause)) => Some(StoredEnding::Error(Ending::Error { cause, message: row.get(16)? })),
            _ => None,
        };
        let (cell, setup) = (row.index(11, run.experiment.cells.len())?, setup(run, setups, row.get(17)?)?);
        let adapted = |_| {
            let sql = "SELECT text FROM adaptation JOIN schema ON hash = sent_hash WHERE cell = ? AND schema_hash = ?";
            connection
                .prepare_cached(sql)?
                .query_row(params![cell, setup.schema.hash], |row| Ok(Schema::new(row.json(0)?).into()))
        };
        Ok(Job {
            adapted_schema: run.experiment.adapts_to(cell).map(adapted).transpose()?,
            position,
            id: row.get(21)?,
            reused_from: row.get(22)?,
            cell,
            repeat: row.get(12)?,
            status: row.word(13)?,
            ending,
            prompt: Prompt {
                setup,
                message: Message::with_files(
                    &task.extras.attachments,
                    if *reads_prompts { prompt_text(run, row)? } else { String::new() },
                ),
            },
            task,
            other_labels: scorings.iter().skip(1).map(other_labels).collect::<rusqlite::Result<_>>()?,
            history: history(run, position)?,
        })
    }
}

/// With the scoring as its first parameter.
fn query(trials: &str) -> String {
    format!(
        "SELECT {TASK_COLUMNS}, extras, cell, repeat, status, final_call, error_cause, error_message, setup, middle,
                task.id, repaired_call, trial.id, reused_from, prompt.base, head, tail, position
         FROM {trials} CROSS JOIN cell ON cell.id = trial.cell CROSS JOIN task ON task.id = trial.task
         CROSS JOIN prompt ON prompt.task = task.id AND prompt.condition = cell.condition
         CROSS JOIN label ON label.task = task.id AND label.scoring = ?1"
    )
}

impl RunFile {
    /// Each task in order, with its index, a schema that it is judged by, and the labels of `scoring`.
    pub fn each_task<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(usize, Task, Arc<Schema>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = format!(
            "SELECT {TASK_COLUMNS}, extras, (SELECT setup FROM prompt WHERE prompt.task = id), id FROM task
             JOIN label ON label.task = id AND label.scoring = ? ORDER BY id"
        );
        let mut setups = HashMap::new();
        let read = |row: &Row<'_>| Ok((row.get(12)?, task(row)?, setup(self, &mut setups, row.get(11)?)?));
        self.each(&sql, [scoring.0], read, |(index, task, setup)| visit(index, task, setup.schema.clone()))
    }

    /// Each finished trial that rates are made of, with the labels of `scoring` and what it is judged on.
    pub fn each_finished<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(Job, Tries) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        // Reading takes about as long as judging, so it has a thread and a connection of its own.
        let (run, (sender, pages)) = (self.reopen()?, std::sync::mpsc::sync_channel(1));
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || run.send_finished(scoring, &sender));
            pages.into_iter().flatten().try_for_each(|(job, tries)| visit(job, tries))?;
            Ok(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    }

    fn send_finished(&self, scoring: ScoringId, pages: &std::sync::mpsc::SyncSender<Vec<(Job, Tries)>>) -> Result<()> {
        let cells = (0..self.experiment.cells.len()).collect();
        let select = Select { cells, statuses: vec![Status::Replied, Status::Error], phase: Phase::Measured };
        let (mut reader, mut after) = (JobReader::without_prompts(scoring), Position::default());
        let with_tries = |job: Job| match self.tries(&job) {
            Some(tries) => Ok((job, tries)),
            None => Err(Error::damaged(self.path(), format!("the reply of trial {} is missing", job.id))),
        };
        loop {
            let jobs = reader.page(self, &select, after, 512)?;
            let Some(last) = jobs.last() else { return Ok(()) };
            after = last.position;
            if pages.send(jobs.into_iter().map(with_tries).collect::<Result<_>>()?).is_err() {
                return Ok(());
            }
        }
    }

    /// What a finished trial is judged on.
    pub fn tries(&self, job: &Job) -> Option<Tries> {
        let (mode, History { replies, tool_calls, .. }) = (self.experiment.cells[job.cell].output, &job.history);
        let up_to = |call: &CallId| {
            let ((_, reply), turn) = replies.iter().zip(1..).find(|((id, _), _)| id == call)?;
            Some(Transcript::up_to(turn, mode, Ending::Reply(reply.clone().into()), tool_calls))
        };
        Some(match job.ending.as_ref()? {
            StoredEnding::Reply { call, repaired_call } => {
                Tries { first: up_to(call)?, repaired: repaired_call.as_ref().and_then(up_to) }
            }
            StoredEnding::Error(error) => {
                Tries { first: Transcript::up_to(u32::MAX, mode, error.clone(), tool_calls), repaired: None }
            }
        })
    }
}

fn task(row: &Row<'_>) -> rusqlite::Result<Task> {
    Ok(Task {
        family: row.get(0)?,
        id: row.get(1)?,
        group: row.get(2)?,
        split: row.word(3)?,
        tags: row.json(4)?,
        input: row.json(5)?,
        documents: row.json(6)?,
        tools_withheld: row.get(7)?,
        extras: row.maybe_json(EXTRAS)?.unwrap_or_default(),
        labels: labels(row, 8)?,
    })
}

fn prompt_text(run: &RunFile, row: &Row<'_>) -> rusqlite::Result<String> {
    let stored =
        Difference { base: row.get(23)?, head: row.get(24)?, tail: row.get(25)?, middle: row.get_ref(18)?.as_str()? };
    let mut statement = run.connection.prepare_cached("SELECT bytes FROM base WHERE id = ?")?;
    let text = statement.query_row([stored.base], |base| Ok(stored.apply(base.get_ref(0)?.as_bytes()?)))?;
    text.and_then(|text| String::from_utf8(text).ok()).ok_or(rusqlite::types::FromSqlError::InvalidType.into())
}

fn labels(row: &Row<'_>, first: usize) -> rusqlite::Result<Labels> {
    Ok(Labels { expect: row.maybe_json(first)?, decision: row.get(first + 1)? })
}

fn setup(run: &RunFile, cache: &mut HashMap<i64, Arc<Setup>>, id: i64) -> rusqlite::Result<Arc<Setup>> {
    if let Some(setup) = cache.get(&id) {
        return Ok(setup.clone());
    }
    if cache.len() == JobReader::CACHED_SETUPS {
        cache.clear();
    }
    let sql = "SELECT preamble, text, tools FROM setup JOIN schema ON hash = schema_hash WHERE id = ?";
    let read = |row: &Row<'_>| {
        Ok(Setup { preamble: row.json(0)?, schema: Schema::new(row.json(1)?).into(), tools: row.json(2)? })
    };
    let setup = Arc::new(run.connection.prepare_cached(sql)?.query_row([id], read)?);
    cache.insert(id, setup.clone());
    Ok(setup)
}

pub(crate) const REPLY_COLUMNS: &str = "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, \
    reasoning_tokens, id, stop, raw_stop, malformed, text, tool_calls, echo, returned_model, upstream";

/// From [`REPLY_COLUMNS`]. `None` for a call that brought none.
pub(crate) fn reply(row: &Row<'_>) -> rusqlite::Result<Option<Reply>> {
    let Some(stop) = row.maybe_word(6)? else { return Ok(None) };
    Ok(Some(Reply {
        usage: usage(row)?,
        stop,
        raw_stop: row.get(7)?,
        malformed: row.get(8)?,
        text: row.get(9)?,
        tool_calls: row.maybe_json(10)?.unwrap_or_default(),
        echo: row.maybe_json(11)?,
        returned_model: row.get(12)?,
        upstream: row.get(13)?,
        ..Reply::default()
    }))
}

fn history(run: &RunFile, position: Position) -> rusqlite::Result<History> {
    static SQL: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| format!("SELECT {REPLY_COLUMNS} FROM call WHERE trial = ? ORDER BY id"));
    let mut history = History::default();
    let mut statement = run.connection.prepare_cached(&SQL)?;
    let mut rows = statement.query([position.0])?;
    while let Some(row) = rows.next()? {
        let Some(reply) = reply(row)? else {
            history.failed_attempts += 1;
            continue;
        };
        history.replies.push((CallId(row.get(5)?), reply));
        history.failed_attempts = 0;
    }
    let may_have_called =
        !run.experiment.tools.is_empty() || history.replies.iter().any(|(_, reply)| !reply.tool_calls.is_empty());
    if may_have_called && !history.replies.is_empty() {
        history.tool_calls = tool_calls(run, position)?;
    }
    Ok(history)
}

/// From the first five columns.
pub(crate) fn usage(row: &Row<'_>) -> rusqlite::Result<Option<Usage>> {
    let Some(input_tokens) = row.get(0)? else { return Ok(None) };
    Ok(Some(Usage {
        input_tokens,
        output_tokens: row.get(1)?,
        cache_read_tokens: row.get(2)?,
        cache_write_tokens: row.get(3)?,
        reasoning_tokens: row.get(4)?,
    }))
}

fn tool_calls(run: &RunFile, position: Position) -> rusqlite::Result<Vec<ToolRecord>> {
    let sql = "SELECT turn, call_id, name, arguments, delivery, gate, executed, result, is_error, document
               FROM tool_call WHERE trial = ? ORDER BY ordinal";
    let record = |row: &Row<'_>| {
        Ok(ToolRecord {
            turn: row.get(0)?,
            call: ToolCall { id: row.get(1)?, name: row.get(2)?, arguments: row.get(3)? },
            delivery: row.get(4)?,
            gate: row.word(5)?,
            executed: row.get(6)?,
            result: row.get(7)?,
            is_error: row.get(8)?,
            document: row.get(9)?,
        })
    };
    run.connection.prepare_cached(sql)?.query_map([position.0], record)?.collect()
}

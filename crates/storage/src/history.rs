//! The calls that a trial has made so far, and what a finished trial is judged on.

use repeval_core::{Ending, Reply, Status, ToolCall, ToolRecord, Transcript, Tries, Usage};

use crate::columns::Columns;
use crate::{Error, Phase, Position, Result, RunFile, ScoringId, Select, StoredTrial, TrialReader};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId(pub(crate) i64);

impl std::fmt::Display for CallId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Debug)]
pub(crate) enum StoredEnding {
    Reply {
        call: CallId,
        repaired_call: Option<CallId>,
    },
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

impl RunFile {
    /// Each finished trial that rates are made of, with the labels of `scoring` and what it is judged on.
    pub fn each_finished<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(StoredTrial, Tries) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        // Reading takes about as long as judging, so it has a thread and a connection of its own.
        let (run, (sender, pages)) = (self.reopen()?, std::sync::mpsc::sync_channel(1));
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || run.send_finished(scoring, &sender));
            pages
                .into_iter()
                .flatten()
                .try_for_each(|(trial, tries)| visit(trial, tries))?;
            Ok(reading
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    }

    fn send_finished(
        &self,
        scoring: ScoringId,
        pages: &std::sync::mpsc::SyncSender<Vec<(StoredTrial, Tries)>>,
    ) -> Result<()> {
        let cells = (0..self.experiment.cells.len()).collect();
        let select = Select {
            cells,
            statuses: vec![Status::Replied, Status::Error],
            phase: Phase::Measured,
        };
        let (mut reader, mut after) = (TrialReader::without_prompts(scoring), Position::default());
        let with_tries = |trial: StoredTrial| match self.tries(&trial) {
            Some(tries) => Ok((trial, tries)),
            None => Err(Error::damaged(
                self.path(),
                format!("the reply of trial {} is missing", trial.id),
            )),
        };
        loop {
            let trials = reader.page(self, &select, after, 512)?;
            let Some(last) = trials.last() else {
                return Ok(());
            };
            after = last.position;
            if pages
                .send(trials.into_iter().map(with_tries).collect::<Result<_>>()?)
                .is_err()
            {
                return Ok(());
            }
        }
    }

    /// What a finished trial is judged on.
    pub fn tries(&self, trial: &StoredTrial) -> Option<Tries> {
        let (
            mode,
            History {
                replies,
                tool_calls,
                ..
            },
        ) = (self.experiment.cells[trial.cell].output, &trial.history);
        let up_to = |call: &CallId| {
            let ((_, reply), turn) = replies.iter().zip(1..).find(|((id, _), _)| id == call)?;
            Some(Transcript::up_to(
                turn,
                mode,
                Ending::Reply(reply.clone().into()),
                tool_calls,
            ))
        };
        Some(match trial.ending.as_ref()? {
            StoredEnding::Reply {
                call,
                repaired_call,
            } => Tries {
                first: up_to(call)?,
                repaired: repaired_call.as_ref().and_then(up_to),
            },
            StoredEnding::Error(error) => Tries {
                first: Transcript::up_to(u32::MAX, mode, error.clone(), tool_calls),
                repaired: None,
            },
        })
    }
}

pub(crate) const USAGE_COLUMNS: &str =
    "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens";

/// The query of the calls that meet `condition`, each as `key` and then what [`reply`] reads.
pub(crate) fn replies_query(key: &str, condition: &str) -> String {
    format!(
        "SELECT {key}, stop, {USAGE_COLUMNS}, raw_stop, malformed, text, tool_calls, echo, returned_model, upstream
         FROM call WHERE {condition} ORDER BY id"
    )
}

/// `None` for a call that brought none.
pub(crate) fn reply(row: &mut Columns<'_>) -> rusqlite::Result<Option<Reply>> {
    let Some(stop) = row.maybe_word()? else {
        return Ok(None);
    };
    Ok(Some(Reply {
        stop,
        usage: usage(row)?,
        raw_stop: row.get()?,
        malformed: row.get()?,
        text: row.get()?,
        tool_calls: row.maybe_json()?.unwrap_or_default(),
        echo: row.maybe_json()?,
        returned_model: row.get()?,
        upstream: row.get()?,
        ..Reply::default()
    }))
}

pub(crate) fn history(run: &RunFile, position: Position) -> rusqlite::Result<History> {
    static SQL: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| replies_query("id", "trial = ?"));
    let mut history = History::default();
    let mut statement = run.connection.prepare_cached(&SQL)?;
    let mut rows = statement.query([position.0])?;
    while let Some(row) = rows.next()? {
        let mut row = Columns::of(row);
        let (id, Some(reply)) = (row.get()?, reply(&mut row)?) else {
            history.failed_attempts += 1;
            continue;
        };
        history.replies.push((CallId(id), reply));
        history.failed_attempts = 0;
    }
    let may_have_called = !run.experiment.tools.is_empty()
        || history
            .replies
            .iter()
            .any(|(_, reply)| !reply.tool_calls.is_empty());
    if may_have_called && !history.replies.is_empty() {
        history.tool_calls = tool_calls(run, position)?;
    }
    Ok(history)
}

/// From [`USAGE_COLUMNS`].
pub(crate) fn usage(row: &mut Columns<'_>) -> rusqlite::Result<Option<Usage>> {
    let tokens = [
        row.get::<Option<u64>>()?,
        row.get()?,
        row.get()?,
        row.get()?,
        row.get()?,
    ];
    let [
        input_tokens,
        output_tokens,
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens,
    ] = tokens.map(Option::unwrap_or_default);
    Ok(tokens[0].map(|_| Usage {
        input_tokens,
        output_tokens,
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens,
    }))
}

fn tool_calls(run: &RunFile, position: Position) -> rusqlite::Result<Vec<ToolRecord>> {
    let sql = "SELECT turn, call_id, name, arguments, delivery, gate, executed, result, is_error, document
               FROM tool_call WHERE trial = ? ORDER BY ordinal";
    let record = |row: &mut Columns<'_>| {
        Ok(ToolRecord {
            turn: row.get()?,
            call: ToolCall {
                id: row.get()?,
                name: row.get()?,
                arguments: row.get()?,
            },
            delivery: row.get()?,
            gate: row.word()?,
            executed: row.get()?,
            result: row.get()?,
            is_error: row.get()?,
            document: row.get()?,
        })
    };
    run.connection
        .prepare_cached(sql)?
        .query_map([position.0], |row| record(&mut Columns::of(row)))?
        .collect()
}

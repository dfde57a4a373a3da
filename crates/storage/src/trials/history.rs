//! The calls and tool calls that a trial has made so far.

use std::sync::LazyLock;

use repeval_core::{Experiment, Reply, ToolCall, ToolRecord};
use rusqlite::Connection;

use crate::calls::{read_reply, replies_query};
use crate::columns::{Columns, Statements};
use crate::{CallId, Position};

#[derive(Debug, Default)]
pub struct History {
    /// One for each turn that was answered.
    pub replies: Vec<StoredReply>,
    /// Calls made for the next turn that brought no reply.
    pub failed_attempts: u32,
    pub tool_calls: Vec<ToolRecord>,
}

#[derive(Debug)]
pub struct StoredReply {
    pub call: CallId,
    pub reply: Reply,
}

impl History {
    pub(super) fn reply_bytes(&self) -> usize {
        self.replies
            .iter()
            .map(|stored| stored.reply.text.len())
            .sum()
    }

    /// Where this is false, which is for most trials, a query is spared.
    fn may_have_called_tools(&self, experiment: &Experiment) -> bool {
        let offers_tools = !experiment.tools.is_empty();
        self.replies
            .iter()
            .any(|stored| offers_tools || !stored.reply.tool_calls.is_empty())
    }
}

pub(super) fn read_history(
    connection: &Connection,
    experiment: &Experiment,
    trial: Position,
) -> rusqlite::Result<History> {
    static SQL: LazyLock<String> = LazyLock::new(|| replies_query("id", "trial = ?"));
    let mut history = History::default();
    let mut statement = connection.prepare_cached(&SQL)?;
    let mut rows = statement.query([trial])?;
    while let Some(row) = rows.next()? {
        let mut row = Columns::of(row);
        let call = row.get()?;
        if let Some(reply) = read_reply(&mut row)? {
            history.replies.push(StoredReply { call, reply });
            history.failed_attempts = 0;
        } else {
            history.failed_attempts += 1;
        }
    }
    if history.may_have_called_tools(experiment) {
        history.tool_calls = tool_calls(connection, trial)?;
    }
    Ok(history)
}

pub(super) fn tool_calls(
    connection: &Connection,
    trial: Position,
) -> rusqlite::Result<Vec<ToolRecord>> {
    let sql = "
        SELECT turn, call_id, name, arguments, delivery, gate, executed, result, is_error, document
        FROM tool_call WHERE trial = ? ORDER BY ordinal";
    connection.all(sql, [trial], |row| {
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
    })
}

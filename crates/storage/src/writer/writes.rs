//! What is written while a run is under way.

use std::sync::Arc;

use repeval_core::{CallResult, Cause, Purpose, Score, ToolRecord, Usd};

use crate::{CallId, Position, ScoringId};

/// What a call is for.
#[derive(Clone)]
pub enum Subject {
    Trial {
        position: Position,
        cell: usize,
        family: String,
    },
    /// A question to a judge. Both are hashes.
    Question { judge: String, question: String },
}

/// What is known of a call before it is sent.
#[derive(Clone)]
pub struct CallStart {
    pub subject: Subject,
    pub purpose: Purpose,
    pub turn: u32,
    pub attempt: u32,
    pub request: Arc<str>,
    /// The most that it can cost, which is held against the budget until its cost is known.
    pub allowance: Option<Usd>,
}

/// How a trial ended.
pub enum Conclusion {
    Replied {
        /// The call whose reply is judged.
        call: CallId,
        /// Tells whether repeats agree.
        answer_hash: i64,
        /// The last reply, if the model was asked again.
        repaired_call: Option<CallId>,
        /// Why a repair got no reply.
        repair_error: Option<String>,
    },
    Error {
        cause: Cause,
        message: String,
    },
}

pub(super) enum Write {
    StartCall {
        id: CallId,
        started_at: String,
        start: CallStart,
    },
    EndCall {
        id: CallId,
        result: Box<CallResult>,
    },
    StartBatch {
        token: String,
        model: usize,
        started_at: String,
        calls: Vec<(CallId, CallStart)>,
    },
    ConfirmBatch {
        token: String,
        provider_id: String,
    },
    ToolCall {
        trial: Position,
        ordinal: usize,
        record: Box<ToolRecord>,
    },
    EndTrial {
        trial: Position,
        conclusion: Conclusion,
        scores: Vec<(ScoringId, Score)>,
    },
}

impl Write {
    /// Whether a call or a tool is waiting for it.
    pub(super) fn is_urgent(&self) -> bool {
        !matches!(self, Self::EndCall { .. } | Self::EndTrial { .. })
    }

    /// Whether it holds what a provider has done, and so is true even if an earlier write was lost.
    pub(super) fn stands_alone(&self) -> bool {
        matches!(self, Self::EndCall { .. } | Self::ConfirmBatch { .. })
    }
}

//! (verifier, task, transcript) → findings. Pure: no network, no SQL, no clock.
//!
//! Start at [`Scorer::judge`], which takes a trial through the modules of `layers`. They gather
//! findings in a [`Judgement`], with the help of:
//!
//! - `extract`, which finds the JSON in a reply, or `text_answer`, which finds an answer in text;
//! - `contract`, which holds it against the schema, and fills in defaults;
//! - `labels`, which compares it with the task's `expect`, by what `meaning` and `text` read in it;
//! - `evidence`, which checks where its values come from;
//! - `expression`, which evaluates the verifier's rules and scores;
//! - `grading`, which turns what `labels` counted into partial credit;
//! - `imported`, which weighs the verdict that a trial came with.
//!
//! [`Toolbox`] decides which tool calls may run, and [`JudgePrompt`] words a model judge's work.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod contract;
mod evidence;
mod expression;
mod extract;
mod fingerprint;
mod gate;
mod grading;
mod imported;
mod judge_prompt;
mod judgement;
mod labels;
mod layers;
mod meaning;
mod scorer;
mod shape;
mod text;
mod text_answer;

pub use contract::{ASSERTED_FORMATS, Contract, ContractError, Contracts};
pub use expression::{ExpressionError, Scope, check_expression};
pub use extract::MAX_REPLY_BYTES;
pub use gate::{Admission, Deliverable, ToolError, Toolbox, error_result};
pub use judge_prompt::{JudgePrompt, JudgeReplyError, Question};
pub use judgement::Judgement;
pub use labels::known_part;
pub use scorer::{Case, Scorer};
pub use shape::Shape;
pub use text_answer::label_within;

/// Part of a scoring's identity. Raise it whenever the same reply could get other findings.
pub const VERSION: u32 = 2;

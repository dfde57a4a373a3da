//! The words that repeval's crates share, as plain types without I/O.
//!
//! Internal to the `repeval` binary: this API may change in any release.

#[macro_use]
mod word;

mod attachment;
mod call;
mod dialect;
mod experiment;
mod finding;
mod fixture;
mod hash;
pub mod json;
mod money;
mod opinion;
pub mod pointer;
mod task;
pub mod text;
mod tool;
mod transcript;
mod verifier;

pub use attachment::{Attachment, MediaType};
pub use call::{CallResult, Purpose};
pub use dialect::{Api, Auth, Dialect, Platform, Provider};
pub use experiment::{
    Cell, Cluster, Condition, Exclusion, Experiment, Family, FrozenFile, HeaderValue, Limits, Model, OutputMode, Shard,
    SkippedTask,
};
pub use finding::{Cause, FieldTally, Finding, Layer, Repair, Score, Status, Verdict, Verdicts};
pub use fixture::Fixture;
pub use hash::{Hasher, hex, sha256};
pub use money::{Price, Spending, Usage, Usd};
pub use opinion::{Agreement, Bar, Basis, Calibration, Judge, JudgeBasis, ReviewBasis, Reviewer, ReviewerKind, Ruling};
pub use task::{Extras, Label, Labels, PlannedTrial, Prompt, Schema, Setup, Split, Task};
pub use tool::{ANSWER_TOOL, Command, Function, Gate, Sandbox, Tool, ToolKind, ToolRecord, ToolSpec};
pub use transcript::{Ending, Message, Part, Reply, Role, Stop, ToolCall, Transcript, Tries};
pub use verifier::{CallCount, Compare, Decision, FamilyChecks, FieldCheck, Rule, Source, Verifier, VerifierCommand};
pub use word::Word;

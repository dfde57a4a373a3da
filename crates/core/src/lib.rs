//! The words that repeval's crates share, as plain types without I/O.
//!
//! Internal to the `repeval` binary: this API may change in any release.

#[macro_use]
mod word;

mod application;
mod attachment;
mod call;
mod cause;
mod dialect;
mod draft;
mod experiment;
mod finding;
mod fixture;
mod grades;
mod hash;
pub mod identity;
mod import;
pub mod json;
mod label;
mod limits;
mod list_price;
mod model;
mod money;
mod opinion;
mod pattern;
pub mod pointer;
mod region;
mod reply_form;
mod sampling;
mod score;
mod sheet;
mod subset;
mod task;
pub mod text;
mod tool;
mod transcript;
mod verifier;

pub use application::{
    Application, Briefing, Entry, Method, Occasion, ReplyPart, Service, ServiceCall, Version,
    names_a_secret,
};
pub use attachment::{Attachment, MediaType};
pub use call::{CallResult, CallState, Purpose};
pub use cause::{Cause, Repair};
pub use dialect::{Api, Auth, BatchLimits, Dialect, Platform, Provider, Tokens};
pub use draft::{BrokenDraft, Draft};
pub use experiment::{
    Cell, Cluster, Condition, Exclusion, Experiment, Family, FrozenFile, OutputMode, SkippedTask,
    UnknownCluster,
};
pub use finding::{Finding, Layer};
pub use fixture::Fixture;
pub use grades::{
    ClassCount, FieldGrades, Grades, OwnScores, ScoreNameError, ValueCounts, ValueGrades, Vote,
    as_score, check_score_name, is_usable_score,
};
pub use hash::{Hasher, hex, sha256, sha256_of_stream};
pub use import::{
    AnswerKind, Cases, Fact, Import, Imported, ImportedFile, MissingTasks, Untidiness,
};
pub use label::{Label, LabelError};
pub use limits::{InvalidShard, Limits, Shard};
pub use list_price::{ListPrice, PriceTier};
pub use model::{HeaderValue, Model};
pub use money::{InvalidAmount, Price, Spending, Usage, Usd};
pub use opinion::{
    Agreement, Bar, Basis, ByLabel, Calibration, Confirmed, Judge, JudgeBasis, LabelUse,
    ReviewBasis, ReviewSample, Reviewer, ReviewerKind, Ruling,
};
pub use pattern::{Pattern, PatternError};
pub use region::Cloud;
pub use reply_form::{DEFAULT_REPAIR_PROMPT, ReplyForm, ToolCalling};
pub use sampling::{Sampling, SamplingChanges, Setting};
pub use score::{FieldCount, FieldTally, Score, Status, Verdict, Verdicts};
pub use sheet::{Blank, ColumnMapping, SheetSettings};
pub use subset::{Choice, FailedIn, Portion, Subset};
pub use task::{Extras, Labels, PlannedTrial, Prompt, Schema, Setup, Split, Task};
pub use tool::{
    ANSWER_TOOL, Command, Function, Gate, GateStep, Sandbox, Tool, ToolKind, ToolRecord, ToolSpec,
};
pub use transcript::{Ending, Message, Part, Reply, Role, Stop, ToolCall, Transcript, Tries};
pub use verifier::{
    CallCount, Compare, Decision, FamilyChecks, FieldCheck, Ground, Rule, ScoreRule, Unlabelled,
    Verifier, VerifierCommand,
};
pub use word::{UnknownWord, Word};

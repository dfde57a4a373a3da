//! (verifier, task, transcript) → findings. Pure: no network, no SQL, no clock.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod calls;
mod content;
mod contract;
mod decision;
mod evidence;
mod expression;
mod extract;
mod fields;
mod gate;
mod judge_prompt;
mod judgement;
mod labels;
mod protocol;
mod readings;
mod scorer;
mod shape;
mod structure;
mod violations;
mod words;

pub use contract::{ASSERTED_FORMATS, Contract, Contracts};
pub use expression::{Scope, check_expression};
pub use extract::MAX_REPLY_BYTES;
pub use gate::{Admission, Deliverable, Toolbox, error_result};
pub use judge_prompt::{JudgePrompt, Question};
pub use judgement::Judgement;
pub use labels::known_part;
pub use scorer::{Case, Scorer};
pub use shape::Shape;

/// Part of a scoring's identity. Raise it whenever the same reply could get other findings.
pub const VERSION: u32 = 1;

//! Finds where labels, schemas and the verifier, each sound by itself, do not fit one another.
//!
//! `labels` checks one task at a time. `coverage` gathers what all the tasks give a verifier to
//! judge, from which `idle`, `fields` and `defaults` tell what it would pass over.

mod branches;
mod coverage;
mod defaults;
mod fields;
mod idle;
mod labels;
mod settings;

pub(crate) use self::branches::BranchLint;
pub use self::coverage::Coverage;
pub use self::defaults::has_defaults;
pub(crate) use self::fields::shape_at;
pub(crate) use self::labels::{LabelLint, SoundLabels};

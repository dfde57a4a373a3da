//! Finds where labels, schemas and the verifier, each sound by itself, do not fit one another.

mod labels;
mod verifier;

pub(crate) use self::labels::{LabelLint, SoundLabels};
pub use self::verifier::FamilySchema;
pub(crate) use self::verifier::{FamilyLint, warn_of_idle_pointers};

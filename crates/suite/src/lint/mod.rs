//! Finds where labels, schemas and the verifier, each sound by itself, do not fit one another.

mod labels;
mod verifier;

pub(crate) use self::labels::{LabelLint, SoundLabels};
pub(crate) use self::verifier::{FamilyLint, FamilySchema, warn_of_idle_pointers};

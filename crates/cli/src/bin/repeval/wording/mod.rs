//! Finds the words for what the library tells. Nothing here prints.

pub(crate) mod fit;
mod go_on;
mod new_run;
mod notes;
mod stops;
mod survey;
mod warnings;

pub(crate) use go_on::GoOn;
pub(crate) use new_run::new_run;
pub(crate) use notes::note;
pub(crate) use stops::{notice, stop};
pub(crate) use warnings::warning;

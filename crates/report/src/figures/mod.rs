//! Counts a run into a [`Report`]: numbers only, which `sections` puts into words.
//!
//! `breakdown` says which row a trial belongs to. Each row has a `tally`, which hands the trial to
//! one module for each kind of figure, and at the end sums up into a [`Row`].
//! `leaderboard` ranks the cells, by what the `view` asks for.

mod acceptance;
mod breakdown;
mod calls;
mod causes;
mod confidence;
mod confusion;
mod corrected;
mod cut_prompts;
mod decisions;
mod dimension;
mod estimated;
mod failures;
mod fields;
mod graded;
mod leaderboard;
mod messages;
mod metric;
mod rates;
mod repeats;
mod report;
mod retried;
mod row;
mod share;
mod sums;
mod tally;
mod unit;
mod view;

pub(crate) use calls::Served;
pub(crate) use causes::{CauseCount, FindingKind};
pub(crate) use confusion::{Class, Confused, Confusion};
pub(crate) use corrected::{Checked, Corrected};
pub(crate) use cut_prompts::CutPrompts;
pub(crate) use decisions::Decided;
pub(crate) use dimension::check_tags_exist;
pub use dimension::{Dimension, UnknownDimension};
pub(crate) use estimated::Estimated;
pub(crate) use fields::Field;
pub(crate) use leaderboard::{Contest, Entry, Leaderboard, MAX_RIVALS};
pub(crate) use messages::evened_out;
pub use metric::Metric;
pub(crate) use rates::Rate;
pub use report::Report;
pub(crate) use retried::RetriedError;
pub(crate) use row::{NO_VALUE, Row, labels};
pub(crate) use share::{Passes, Share};
pub use view::{View, ViewError};

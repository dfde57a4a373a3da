//! The arithmetic behind every interval, rank, gate and plan. `docs/design/statistics.md` gives the
//! methods.
//!
//! Each function takes one [`Counted`] for each task. It computes by task, and again by cluster
//! where the tasks span several, and the wider result stands.

mod agreement;
mod corrected;
mod counted;
mod difference;
mod interval;
mod multiple;
mod pilot;
mod student;

pub use agreement::{Rated, agreement, agreement_by_label};
pub use corrected::{corrected, corrected_paired, product};
pub use counted::{Counted, FEW_CLUSTERS, Unit};
pub use difference::{Difference, difference, least_clusters};
pub(crate) use interval::of_independent;
pub use interval::{Estimate, Interval, estimate, estimate_f1, estimate_mean};
pub use multiple::{Flag, NoWorse, RankRange, flags, holm, no_worse, rank_ranges};
pub use pilot::Pilot;

//! The arithmetic behind every interval and kappa. `docs/statistics.md` gives the methods.

mod agreement;
mod difference;
mod interval;
mod student;

pub use agreement::{Rated, agreement};
pub use difference::difference;
pub(crate) use interval::wilson;
pub use interval::{Counted, Estimate, Interval, estimate};

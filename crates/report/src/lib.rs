//! Statistics, tables and renderers. A report is computed once and rendered in many ways.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod agreement;
mod breakdown;
mod caveats;
mod cell_filter;
mod changes;
mod check;
mod compare;
mod confidence;
mod details;
mod document;
mod export;
mod fixes;
mod gate;
mod methods;
mod page;
mod rate;
mod render;
mod repeats;
mod report;
mod reviews;
mod sheet;
mod show;
mod standing;
mod statistics;
mod summary;
mod tally;

pub use agreement::{Rated, agreement, describe_calibration};
pub use breakdown::Dimension;
pub use cell_filter::CellFilter;
pub use changes::changes;
pub use check::CheckReport;
pub use compare::{Comparison, Side};
pub use document::{Block, Cell, Document, Table};
pub use export::{ExportFormat, ExportTable, export};
pub use gate::{Gate, GateResult, ROUNDING};
pub(crate) use rate::Metric;
pub use render::Format;
pub use report::Report;
pub use reviews::{Reviewed, Reviews};
pub use sheet::{Draw, sheet_id, write_sheet};
pub use show::{list_trials, show_trial};
pub use statistics::{Counted, Interval, difference, interval};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),
    #[error(transparent)]
    Output(#[from] std::io::Error),
    /// A flag asks for something that the run does not have.
    #[error("{0}")]
    Usage(String),
}

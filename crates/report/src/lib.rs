//! Statistics, tables and renderers. A report is computed once and rendered in many ways.
//!
//! ```text
//! run file ──► figures ──► sections ──► document ──► render
//! ```
//!
//! - `figures` counts a run into a [`Report`], with the intervals of `statistics`.
//! - `sections` turns the figures into a [`Document`]. Each section has a module, and one list
//!   orders them. Sentences that several outputs share are in `wording`.
//! - `render` writes each format, and `page` adds the trials that the HTML report explores.
//! - `sent` reads from a stored request what the model was told.
//! - `gate` holds figures against a threshold, and `cell_filter` picks the cells that it covers.
//! - `changes`, `check`, `compare`, `export`, `review` and `show` each make the output of one
//!   command.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod cell_filter;
mod changes;
mod check;
mod compare;
mod document;
mod error;
mod export;
mod figures;
mod gate;
// Its users are on their way.
#[allow(dead_code, unused_imports)]
mod measure;
mod page;
mod render;
mod review;
mod sections;
mod sent;
mod show;
pub mod statistics;
mod wording;

pub use cell_filter::{CellFilter, FilterError, SideFilter, UnknownName};
pub use changes::changes;
pub use check::CheckReport;
pub use compare::{Comparison, Side};
pub use document::{Block, Cell, Document, Table};
pub use error::Error;
pub use export::{ExportFormat, ExportTable, export};
pub use figures::{Dimension, Metric, Report, UnknownDimension, View, ViewError};
pub use gate::{Gate, GateError, GateResult, ROUNDING};
pub use measure::{Graded, Measure, UnknownMeasure};
pub use render::Format;
pub use review::{
    Draw, DrawMark, Drawn, Notes, Origin, Returned, Reviewed, Reviews, describe_calibration,
    meets_bar, sheet_id, write_sheet,
};
pub use show::{Bodies, list_trials, show_trial};
pub use statistics::Interval;

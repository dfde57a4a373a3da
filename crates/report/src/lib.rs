//! Statistics, tables and renderers. A report is computed once and rendered in many ways.
//!
//! ```text
//! run file ──► figures ──► sections ──► document ──► render
//! ```
//!
//! - `figures` counts a run into a [`Report`], with the intervals of `statistics`.
//! - `sections` turns the figures into a [`Document`]. Each section has a module, and one list
//!   orders them. Sentences that several outputs share are in `wording`.
//! - `page` arranges them for a browser, with plots and trials, and `render` writes each format.
//! - `sent` reads from a stored request what the model was told.
//! - `measure` says what a ranking, a gate or a comparison is about, and `filter` which cells and
//!   tasks it covers. `gate` holds it against a threshold.
//! - `compare` pairs two sides by task, and `plan` and `history` build on it. Each is an `answer`.
//! - `changes`, `check`, `export`, `review` and `show` each make the output of one command.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod answer;
mod changes;
mod check;
mod clusters;
mod compare;
mod document;
mod error;
mod export;
mod figures;
mod filter;
mod gate;
mod history;
mod latency;
mod measure;
mod page;
mod plan;
mod render;
mod review;
mod sections;
mod sent;
mod show;
pub mod statistics;
mod tokens;
mod wording;

pub use answer::{Answer, AnswerFormat, Flat};
pub use changes::changes;
pub use check::CheckReport;
pub use compare::{CompareGates, Comparison, Failures, Question, Side};
pub use document::{Block, Cell, Document, Table};
pub use error::Error;
pub use export::{ExportFormat, ExportTable, export};
pub use figures::{Dimension, Metric, Report, UnknownDimension, View, ViewError};
pub use filter::{Filter, FilterError, NoMatch, SideFilter};
pub use gate::{Gate, GateError, GateResult, GateVerdict, Gates, ROUNDING, parse_margin};
pub use history::{History, HistoryReader};
pub use measure::{Graded, Measure, UnknownMeasure};
pub use page::Page;
pub use plan::Plan;
pub use render::Format;
pub use review::{
    DraftSheet, Draw, DrawMark, Drawn, Notes, Origin, Returned, Reviewed, Reviews,
    describe_calibration, meets_bar, sheet_id, write_sheet,
};
pub use show::{Bodies, list_trials, show_trial};
pub use statistics::Interval;

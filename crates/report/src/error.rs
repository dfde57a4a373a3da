//! Why a report, a comparison or an export could not be made.

use crate::{Dimension, Format, Measure, UnknownName};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),

    #[error(transparent)]
    Output(#[from] std::io::Error),

    #[error(transparent)]
    View(#[from] crate::ViewError),

    #[error("--by: no task has the tag `{name}`: {hint}")]
    UnknownTag { name: String, hint: String },

    #[error("`{name}` is neither a metric nor a score of this run: {hint}")]
    UnknownMeasure { name: String, hint: String },

    #[error(
        "the run {run} was scored before repeval had {measure}; add it with `repeval rescore`, \
         and use the scoring `latest`"
    )]
    NoGrades { run: String, measure: Measure },

    #[error("--gate {gate}: the run has {unknown}")]
    GateOnUnknownName { gate: String, unknown: UnknownName },

    #[error("--gate {gate}: the run has no such cell, since the suite excludes it")]
    GateOnExcludedCell { gate: String },

    /// The gate is narrowed to a model or a condition, but the rows pool them.
    #[error("--gate {gate}: add {dimension} to --by")]
    GateOnPooledRows { gate: String, dimension: Dimension },

    #[error("the run {run} has {unknown}")]
    SideOnUnknownName { run: String, unknown: UnknownName },

    #[error(
        "no cell of one side has a namesake on the other ({}); \
         narrow each, as in RUN:model=M,condition=C",
        .cells.join("; ")
    )]
    NoCellsToPair { cells: Vec<String> },

    #[error("the two sides share no finished task; tasks are matched by family and id")]
    NoSharedTask,

    #[error("a comparison has no {0} form")]
    NoComparisonIn(Format),
}

//! Why a report, a comparison or an export could not be made.

use crate::{Measure, NoMatch};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),

    #[error(transparent)]
    Output(#[from] std::io::Error),

    #[error(transparent)]
    View(#[from] crate::ViewError),

    #[error("no task, model or condition has the tag `{name}`: {hint}")]
    UnknownTag { name: String, hint: String },

    #[error("`{name}` is neither a metric nor a score of this run: {hint}")]
    UnknownMeasure { name: String, hint: String },

    #[error(
        "the run {run} was scored before repeval had {measure}; add it with `repeval rescore`, \
         and use the scoring `latest`"
    )]
    NoGrades { run: String, measure: Measure },

    #[error("--gate {gate}: the run has {reason}")]
    GatePicksNothing { gate: String, reason: NoMatch },

    #[error(
        "--gate {gate}: a filter, a difference, a latency or a cost needs a run; `check` takes a \
         plain metric, as in f1>=0.8"
    )]
    GateNeedsRun { gate: String },

    #[error("the run {run} has {reason}")]
    SidePicksNothing { run: String, reason: NoMatch },

    #[error("{flag} {margin} is no fraction below 1; for five points, write 0.05 or 5%")]
    MarginTooLarge { flag: &'static str, margin: f64 },

    #[error(
        "the two sides have no model and condition in common ({}); choose a cell on each side, as \
         in RUN:model=M,condition=C, or pass --pool",
        .cells.join("; ")
    )]
    NoCellsToPair { cells: Vec<String> },

    #[error("the two sides share no finished task; tasks are matched by family and id")]
    NoSharedTask,

    #[error("no task is judged for {0} on both sides; choose another --metric")]
    NothingJudged(Measure),

    #[error("a plan needs at least two tasks that are judged for {0} on both sides")]
    PilotTooSmall(Measure),
}

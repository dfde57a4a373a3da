//! `report`: a run's figures in one of the formats, and the gates on them.

use std::path::PathBuf;

use repeval_report::{Dimension, Format, GateResult, Gates, Measure, Report, View};

use crate::output::{self, Writer};
use crate::{Error, Events, runs};

pub struct ReportOptions {
    pub run: String,
    /// The frozen one, unless another is named.
    pub scoring: Option<String>,
    pub by: Vec<Dimension>,
    /// What the leaderboard ranks by; success, unless another is named.
    pub metric: Option<Measure>,
    pub pivot: Option<Dimension>,
    /// By the ending of `output`, unless one is named.
    pub format: Option<Format>,
    pub output: Option<PathBuf>,
    pub gates: Gates,
}

pub fn report(
    options: ReportOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<Vec<GateResult>, Error> {
    let run = runs::snapshot_named(&options.run, events)?;
    let scoring = runs::find_scoring(&run, options.scoring.as_deref())?;
    let view = View {
        by: options.by,
        metric: options.metric,
        pivot: options.pivot,
    };
    let report = Report::of_view(&run, &scoring, &view)?;
    let gates = report.check(&options.gates, &run)?;
    let report = report.with_gates(gates.clone());

    let path = options.output.as_deref();
    let format = output::report_format(options.format, path)?;
    output::write_verdict(path, writer, &report.render(format, &run)?)?;
    runs::mention_later_scoring(&run, &scoring, events)?;
    Ok(gates)
}

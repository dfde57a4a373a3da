//! The HTML report: the figures, and enough of the trials to go from any figure to the replies
//! behind it. This module gathers the data that `script.js` explores, and `render::html` writes it.

mod details;
mod listing;
mod pointed_json;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use repeval_core::json::to_text;
use repeval_core::text::count;
use repeval_storage::RunFile;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::details::Details;
use self::listing::{Listing, MAX_LISTED};
use crate::figures::{Metric, Rate, Row};
use crate::render::html::{self, ReportPage};
use crate::sections::{Place, leaderboard};
use crate::wording::numbers::share_cell;
use crate::wording::{caveats, legend, overview};
use crate::{Document, Error, Report};

/// The `data` of `script.js`. A trial names its row, cell, task and causes by their indexes here.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    trials: Vec<Box<RawValue>>,
    tasks: BTreeMap<usize, String>,
    metrics: Vec<Metric>,
    rows: Vec<Value>,
    /// The model and the condition of each.
    cells: Vec<[&'a str; 2]>,
    causes: IndexSet<String>,
    #[serde(flatten)]
    details: Details,
    legend: String,
    /// What the page leaves out to stay quick, in words.
    left_out: Vec<String>,
}

pub(crate) fn render(report: &Report, run: &RunFile) -> Result<String, Error> {
    let data = to_text(&data(report, run)?);
    Ok(html::render_report(ReportPage {
        run: &report.run,
        head: head(report),
        details: report.document(Place::Page),
        data,
    }))
}

fn head(report: &Report) -> Document {
    let mut head = report.gate_document();
    if let Some(unfinished) = caveats::unfinished(report) {
        head.warning(unfinished);
    }
    let state = overview::state(report);
    let cost = overview::total_cost(report);
    head.paragraph(format!("{state} {cost}"));
    for warning in caveats::warnings(report) {
        head.warning(warning);
    }
    for note in caveats::temperatures(report) {
        head.paragraph(note);
    }
    leaderboard::write(report, &mut head);
    head
}

fn data<'a>(report: &'a Report, run: &RunFile) -> Result<Data<'a>, Error> {
    let mut listing = Listing::read(report, run)?;
    let tasks = task_names(report, run, &listing.tasks)?;
    let details = Details::read(run, report.scoring.id, &listing.finished)?;
    let left_out = left_out(report, &listing, &details);

    let mut rows = Vec::new();
    for row in &report.rows {
        rows.push(row_data(row, &mut listing.causes));
    }
    Ok(Data {
        trials: listing.trials,
        tasks,
        metrics: Metric::results().collect(),
        rows,
        cells: cell_names(report),
        causes: listing.causes,
        details,
        legend: legend::of_rates(report),
        left_out,
    })
}

fn task_names(
    report: &Report,
    run: &RunFile,
    listed: &BTreeSet<usize>,
) -> Result<BTreeMap<usize, String>, Error> {
    let has_several_families = report.experiment.families.len() > 1;
    let mut names = BTreeMap::new();
    run.each_task_facets(report.scoring.id, |task| {
        if listed.contains(&task.index) {
            let name = if has_several_families {
                format!("{}/{}", task.family, task.id)
            } else {
                task.id
            };
            names.insert(task.index, name);
        }
        Ok::<_, Error>(())
    })?;
    Ok(names)
}

fn cell_names(report: &Report) -> Vec<[&str; 2]> {
    let experiment = &report.experiment;
    let mut names = Vec::new();
    for cell in 0..experiment.cells.len() {
        let model = experiment.model_of(cell).name.as_str();
        let condition = experiment.condition_of(cell).name.as_str();
        names.push([model, condition]);
    }
    names
}

/// Adds to `cause_names` those that no listed trial has.
fn row_data(row: &Row, cause_names: &mut IndexSet<String>) -> Value {
    let rates: Vec<Option<Value>> = Metric::results()
        .map(|metric| row.rates.get(&metric).map(rate_data))
        .collect();
    let mut causes = Vec::new();
    for cause in &row.causes {
        let (index, _) = cause_names.insert_full(cause.kind.name());
        causes.push(json!([index, cause.trials, cause.kind.layer]));
    }
    json!({
        "labels": row.labels(),
        "trials": row.finished_trials(),
        "rates": rates,
        "causes": causes,
    })
}

fn rate_data(rate: &Rate) -> Value {
    json!({
        "interval": rate.share.interval,
        "text": share_cell(&rate.share).pieces,
    })
}

fn left_out(report: &Report, listing: &Listing, details: &Details) -> Vec<String> {
    let mut notes = Vec::new();
    if (listing.trials.len() as u64) < report.counts.total() {
        notes.push(format!(
            "The grid and the list cover the first {MAX_LISTED} trials, in their shuffled order; \
             the rates cover all."
        ));
    }
    if details.trial_count() < listing.finished.len() {
        let kept = count(details.trial_count(), "trial");
        notes.push(format!(
            "To stay quick, this page holds the conversations of {kept}, failures first. \
             Only those are searched by their text; `repeval show` has the rest."
        ));
    }
    notes
}

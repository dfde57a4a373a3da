//! The data that the page's script explores: enough to go from any figure to the replies behind it.

mod details;
pub(super) mod link;
mod listing;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use repeval_core::json::to_text;
use repeval_core::text::count;
use repeval_storage::RunFile;
use serde::Serialize;

use self::details::Details;
use self::listing::{Listed, Listing, MAX_LISTED, TrialResult};
use crate::figures::{Metric, Row};
use crate::{Error, Report};

pub(super) struct Explorer {
    /// The JSON that `data.js` reads.
    pub(super) data: String,
    /// What the page leaves out to stay quick, in words.
    pub(super) left_out: Vec<String>,
}

/// A trial names its row, cell, task and result by their indexes here.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    trials: TrialColumns<'a>,
    results: &'a IndexSet<TrialResult>,
    task_names: BTreeMap<usize, String>,
    rows: Vec<String>,
    /// The model and the condition of each.
    cells: Vec<[&'a str; 2]>,
    metrics: Vec<Metric>,
    meanings: &'a BTreeMap<String, &'static str>,
    #[serde(flatten)]
    details: &'a Details,
    /// With a trial's id after it, this prints the trial.
    show_command: String,
}

/// A list for each property, since keys for each trial would double the page's size.
#[derive(Serialize)]
struct TrialColumns<'a> {
    id: Vec<&'a str>,
    row: Vec<usize>,
    cell: Vec<usize>,
    task: Vec<usize>,
    repeat: Vec<u32>,
    result: Vec<usize>,
}

impl Explorer {
    pub(super) fn read(report: &Report, run: &RunFile) -> Result<Self, Error> {
        let listing = Listing::read(report, run)?;
        let finished = listing.by_need();
        let neediest = finished
            .iter()
            .map(|&index| (index, &listing.trials[index]));
        let details = Details::read(run, &report.scoring, neediest)?;
        let data = Data {
            trials: TrialColumns::of(&listing.trials),
            results: &listing.results,
            task_names: task_names(report, run, &listing)?,
            rows: report.rows.iter().map(Row::title).collect(),
            cells: cell_names(report),
            metrics: report.metrics(),
            meanings: &listing.meanings,
            details: &details,
            show_command: show_command(report),
        };

        let mut left_out = Vec::new();
        if (listing.trials.len() as u64) < report.counts.total() {
            left_out.push(format!(
                "The grid and the list cover the first {MAX_LISTED} trials that were run. The \
                 figures cover all."
            ));
        }
        if details.trial_count() < finished.len() {
            let kept = count(details.trial_count(), "trial");
            left_out.push(format!(
                "To stay quick, this page holds the conversations of {kept}, failures first. The \
                 others are searched only by their task, id and causes."
            ));
        }
        Ok(Self {
            data: to_text(&data),
            left_out,
        })
    }
}

impl<'a> TrialColumns<'a> {
    fn of(trials: &'a [Listed]) -> Self {
        Self {
            id: trials.iter().map(|trial| trial.id.as_str()).collect(),
            row: trials.iter().map(|trial| trial.row).collect(),
            cell: trials.iter().map(|trial| trial.cell).collect(),
            task: trials.iter().map(|trial| trial.task).collect(),
            repeat: trials.iter().map(|trial| trial.repeat).collect(),
            result: trials.iter().map(|trial| trial.result).collect(),
        }
    }
}

fn task_names(
    report: &Report,
    run: &RunFile,
    listing: &Listing,
) -> Result<BTreeMap<usize, String>, Error> {
    let listed: BTreeSet<usize> = listing.trials.iter().map(|trial| trial.task).collect();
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

fn show_command(report: &Report) -> String {
    let file = format!("{}.db", report.run);
    let mut words = vec!["repeval", "show", &file];
    if report.scoring.is_post_hoc() {
        words.extend(["--scoring", &report.scoring.name]);
    }
    shlex::try_join(words).unwrap_or_default()
}

//! A sheet of tasks whose labels are filled in with one cell's outputs, for a person to correct.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use indexmap::IndexSet;
use repeval_core::{Draft, Split, Task, Verdict, json};
use repeval_storage::{Detail, Outcome, RunFile, Scoring, TrialReader};
use serde_json::Value;

use super::draft_cells::{self, Cells};
use crate::Error;
use crate::export::spreadsheet::{into_io_error, writer_for_people};
use crate::show::parsed_output;

/// Objects get a column for each field, down to this depth.
const MAX_DEPTH: usize = 4;
/// Where keys are data, each would be a column. Whole objects then stand in cells.
const MAX_COLUMNS: usize = 100;

pub struct DraftSheet {
    /// With the labels that the sheet is to show.
    tasks: Vec<Task>,
    /// The top-level fields of the family's schema.
    fields: Vec<String>,
    /// The model and the condition whose outputs it has.
    pub source: String,
    /// How many tasks got an output as their label.
    pub drafted: usize,
    /// How many have no label, and no valid output that fits in a cell.
    pub blank: usize,
    /// How many had a label already, which they keep.
    pub kept: usize,
}

impl DraftSheet {
    /// Of `cells`, which must not be empty, the one with the most valid outputs is taken.
    pub fn new(
        run: &RunFile,
        scoring: &Scoring,
        family: &str,
        cells: &[usize],
    ) -> Result<Self, Error> {
        let mut tasks = BTreeMap::new();
        let mut fields = Vec::new();
        run.each_task(scoring.id, |index, task, schema| {
            if task.family == family && task.split == Split::Test {
                if let Some(properties) = schema.value["properties"].as_object()
                    && tasks.is_empty()
                {
                    fields.extend(properties.keys().cloned());
                }
                tasks.insert(index, task);
            }
            Ok::<_, Error>(())
        })?;
        let (cell, valid) = valid_outcomes(run, scoring, &tasks, cells)?;
        let outputs = outputs_by_task(run, scoring, valid)?;

        let mut sheet = Self {
            tasks: Vec::new(),
            fields,
            source: run.experiment.cell_name(cell),
            drafted: 0,
            blank: 0,
            kept: 0,
        };
        for (index, task) in tasks {
            let output = outputs.get(&index).and_then(|outputs| commonest(outputs));
            sheet.add(task, output);
        }
        Ok(sheet)
    }

    fn add(&mut self, mut task: Task, output: Option<&Value>) {
        if task.labels.expect.is_some() {
            self.kept += 1;
        } else if let Some(label) = output.and_then(draft_cells::label_for) {
            task.labels.draft = Some(Draft::of(&label, self.source.clone()));
            task.labels.expect = Some(label);
            self.drafted += 1;
        } else {
            self.blank += 1;
        }
        self.tasks.push(task);
    }

    pub fn write(&self, output: &mut dyn Write) -> Result<(), Error> {
        let shares_keys = draft_cells::inputs_share_keys(&self.tasks);
        let depth = self.label_depth();
        let rows: Vec<_> = (self.tasks.iter())
            .map(|task| draft_cells::of_task(task, shares_keys, depth))
            .collect();
        let titles = self.titles(&rows);

        let mut writer = writer_for_people(output)?;
        writer.write_record(&titles).map_err(into_io_error)?;
        for row in &rows {
            let cells = titles
                .iter()
                .map(|title| row.get(title).map_or("", String::as_str));
            writer.write_record(cells).map_err(into_io_error)?;
        }
        Ok(writer.flush()?)
    }

    fn label_depth(&self) -> usize {
        let fits = |depth: &usize| {
            let labels = self.tasks.iter().flat_map(|task| &task.labels.expect);
            let cells = labels.flat_map(|label| draft_cells::of_label(label, *depth));
            HashSet::<_>::from_iter(cells.map(|(title, _)| title)).len() <= MAX_COLUMNS
        };
        (1..=MAX_DEPTH).rev().find(fits).unwrap_or(0)
    }

    /// A field that no output has still gets a column, for the person to fill.
    fn titles(&self, rows: &[Cells]) -> Vec<String> {
        let mut titles: IndexSet<_> = rows.iter().flat_map(Cells::keys).cloned().collect();
        for field in self
            .fields
            .iter()
            .filter(|key| draft_cells::is_plain_key(key))
        {
            let title = format!("expect.{field}");
            let below = format!("{title}.");
            if !titles.iter().any(|other| other.starts_with(&below)) {
                titles.insert(title);
            }
        }
        if !titles.iter().any(|title| title.starts_with("expect")) {
            titles.insert("expect".to_owned());
        }
        let order = [
            "id",
            "input",
            "expect",
            "decision",
            "group",
            "tags",
            Draft::TITLE,
        ];
        let mut titles = Vec::from_iter(titles);
        titles.sort_by_key(|title| order.iter().position(|start| title.starts_with(start)));
        titles
    }
}

/// The first of the best `cells`, with those of its outcomes for `tasks` that pass structure.
fn valid_outcomes(
    run: &RunFile,
    scoring: &Scoring,
    tasks: &BTreeMap<usize, Task>,
    cells: &[usize],
) -> Result<(usize, Vec<Outcome>), Error> {
    let mut by_cell: BTreeMap<_, _> = cells.iter().map(|cell| (*cell, Vec::new())).collect();
    run.each_outcome_in(Detail::Verdicts, scoring.id, |outcome| {
        if let Some(valid) = by_cell.get_mut(&outcome.cell)
            && outcome.verdicts.structure == Verdict::Pass
            && tasks.contains_key(&outcome.task)
        {
            valid.push(outcome);
        }
        Ok::<_, Error>(())
    })?;
    let best = by_cell
        .into_iter()
        .min_by_key(|(_, valid)| Reverse(valid.len()));
    Ok(best.expect("there is a cell to choose"))
}

/// Each task's are in the order of their repeats.
fn outputs_by_task(
    run: &RunFile,
    scoring: &Scoring,
    mut outcomes: Vec<Outcome>,
) -> Result<BTreeMap<usize, Vec<Value>>, Error> {
    outcomes.sort_by_key(|outcome| outcome.repeat);
    let mut reader = TrialReader::without_prompts(scoring.id);
    let mut outputs = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        let of_task = outputs.entry(outcome.task).or_default();
        let record = run.trial_record(&mut reader, scoring.id, outcome)?;
        of_task.extend(parsed_output(&record.score));
    }
    Ok(outputs)
}

/// Of several that are as common, the first.
fn commonest(outputs: &[Value]) -> Option<&Value> {
    let count = |output: &Value| {
        outputs
            .iter()
            .filter(|other| json::equal(output, other))
            .count()
    };
    outputs.iter().min_by_key(|output| Reverse(count(output)))
}

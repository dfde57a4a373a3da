//! Finds the trials that are missing, or are there twice.

use repeval_core::{Import, Split};
use repeval_storage::{RunFile, ScoringId};

use super::ledger::{Flaw, Ledger, Part};
use crate::Error;

/// Where a trial stands in the plan.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) task: usize,
    pub(super) cell: usize,
    pub(super) repeat: u32,
}

/// Each task must have each of its repeats once in every cell.
pub(super) fn check(
    run: &RunFile,
    mut places: Vec<Place>,
    ledger: &mut Ledger,
) -> Result<(), Error> {
    let experiment = &run.experiment;
    places.sort_unstable();
    let mut tasks_lacking = vec![0; experiment.cells.len()];
    run.each_task_facets(ScoringId::FROZEN, |task| {
        for (cell, lacking) in tasks_lacking.iter_mut().enumerate() {
            let repeats = repeats_of(&places, task.index, cell);
            *lacking += u64::from(repeats.is_empty());
            let planned = match task.split {
                // An import has as many as came.
                _ if experiment.import.is_some() => repeats.last().copied().unwrap_or(0),
                Split::Test => experiment.repeats,
                Split::Dev => experiment.preflight.into(),
            };
            if !repeats.iter().copied().eq(1..=planned) {
                let cell = experiment.cell_name(cell);
                let name = format!("task {}/{} in {cell}", task.family, task.id);
                ledger.enter(
                    Part::Trials,
                    name,
                    [Flaw::OtherRepeats { repeats, planned }],
                );
            }
        }
        Ok::<_, Error>(())
    })?;
    if let Some(import) = &experiment.import {
        check_import(run, import, &tasks_lacking, ledger)?;
    }
    Ok(())
}

/// An import has counted the tasks that each cell lacks, and has numbered its trials without a gap.
fn check_import(
    run: &RunFile,
    import: &Import,
    tasks_lacking: &[u64],
    ledger: &mut Ledger,
) -> Result<(), Error> {
    let experiment = &run.experiment;
    for (cell, lacking) in tasks_lacking.iter().enumerate() {
        let model = &experiment.model_of(cell).name;
        let condition = &experiment.condition_of(cell).name;
        let mut missing = import.missing.iter();
        let counted = missing.find(|it| it.model == *model && it.condition == *condition);
        let counted = counted.map_or(0, |it| it.tasks.count);
        if let Some(flaw) = Flaw::between("the number of tasks that it lacks", counted, lacking) {
            let name = format!("cell {}", experiment.cell_name(cell));
            ledger.enter(Part::Trials, name, [flaw]);
        }
    }
    if run.has_gap_among_trials()? {
        ledger.enter(Part::Trials, "the import", [Flaw::Missing("some trial")]);
    }
    Ok(())
}

fn repeats_of(places: &[Place], task: usize, cell: usize) -> Vec<u32> {
    let first = Place {
        task,
        cell,
        repeat: 0,
    };
    let from_first = places[places.partition_point(|place| *place < first)..].iter();
    from_first
        .take_while(|place| place.task == task && place.cell == cell)
        .map(|place| place.repeat)
        .collect()
}

//! What is stored under a hash, or beside one.

use repeval_core::Word;
use repeval_core::identity::{LabelsHasher, scoring_hash, suite_hash, verifier_hash};
use repeval_storage::{Hashed, RunFile, Scoring};

use super::ledger::{Flaw, Ledger, Part};
use crate::Error;

pub(super) fn check_files(run: &RunFile, ledger: &mut Ledger) -> Result<(), Error> {
    run.each_hashed_file(|file| {
        ledger.enter(Part::Files, &file.name, flaw_of(&file));
        Ok(())
    })
}

pub(super) fn check_schemas(run: &RunFile, ledger: &mut Ledger) -> Result<(), Error> {
    run.each_hashed_schema(|schema| {
        let name = format_args!("schema {}", schema.name);
        ledger.enter(Part::Schemas, name, flaw_of(&schema));
        Ok(())
    })
}

fn flaw_of(hashed: &Hashed) -> Option<Flaw> {
    match &hashed.actual {
        Some(actual) => Flaw::between("its hash", &hashed.stored, actual),
        None => Some(Flaw::Missing("its content")),
    }
}

pub(super) fn check_settings(run: &RunFile, ledger: &mut Ledger) -> Result<(), Error> {
    let experiment = &run.experiment;
    if experiment.import.is_none() {
        let fresh = suite_hash(experiment, &run.frozen_files()?);
        let flaw = Flaw::between("its hash", &run.suite_hash, fresh);
        ledger.enter(Part::Settings, "the suite", flaw);
    }

    let rows = run.cell_rows()?;
    for index in 0..experiment.cells.len() {
        let name = format!("cell {}", experiment.cell_name(index));
        let Some(row) = rows.get(index) else {
            ledger.enter(Part::Settings, name, [Flaw::Missing("its row")]);
            continue;
        };
        let model = experiment.model_of(index);
        let condition = experiment.condition_of(index);
        let mode = experiment.known_mode(index).map_or("", Word::as_str);
        let flaws = [
            Flaw::between("model", &row.model, &model.name),
            Flaw::between("condition", &row.condition, &condition.name),
            Flaw::between("requested_model", &row.requested_model, &model.model),
            Flaw::between("output_mode", &row.output_mode, mode),
        ];
        ledger.enter(Part::Settings, name, flaws.into_iter().flatten());
    }

    for view in run.altered_views()? {
        ledger.enter(Part::Settings, format!("view {view}"), [Flaw::Redefined]);
    }
    Ok(())
}

pub(super) fn check_scoring(
    run: &RunFile,
    scoring: &Scoring,
    ledger: &mut Ledger,
) -> Result<(), Error> {
    let mut labels = LabelsHasher::default();
    run.each_task(scoring.id, |_, task, _| {
        labels.add(&task);
        Ok::<_, Error>(())
    })?;
    let verifier = verifier_hash(&scoring.verifier);
    let whole = scoring_hash(
        &scoring.verifier_hash,
        &scoring.labels_hash,
        scoring.scorer_version,
        &scoring.basis,
    );
    let flaws = [
        Flaw::between("the labels' hash", &scoring.labels_hash, labels.hex()),
        Flaw::between("the verifier's hash", &scoring.verifier_hash, verifier),
        Flaw::between("its hash", &scoring.hash, whole),
    ];
    let name = format!("scoring {}", scoring.name);
    ledger.enter(Part::Scorings, name, flaws.into_iter().flatten());
    Ok(())
}

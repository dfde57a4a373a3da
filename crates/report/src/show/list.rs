//! A table of trials, for when a name fits several.

use indexmap::IndexSet;
use repeval_core::{Status, Word};
use repeval_storage::{Outcome, Position, RunFile, Scoring, TrialReader};

use crate::{Block, Document, Error, Table};

pub fn list_trials(
    run: &RunFile,
    scoring: &Scoring,
    positions: &[Position],
) -> Result<Document, Error> {
    let mut table = Table::new(["trial", "task", "model", "condition"])
        .figures(["repeat"])
        .texts(["result"]);
    let mut reader = TrialReader::new(vec![scoring.id]);
    for position in positions {
        let trial = reader.trial(run, *position)?;
        let outcome = run.outcome(scoring.id, *position)?;
        let model = run.experiment.model_of(trial.cell);
        let condition = run.experiment.condition_of(trial.cell);
        table.row(
            [&trial.id, &trial.task.id, &model.name, &condition.name],
            [trial.repeat.into(), result(&outcome).into()],
        );
    }
    let mut document = Document::default();
    document.push(Block::Table(table));
    Ok(document)
}

fn result(outcome: &Outcome) -> String {
    if outcome.status == Status::Pending {
        return "pending".to_owned();
    }
    if outcome.verdicts.success() {
        return "success".to_owned();
    }
    let causes: IndexSet<&str> = outcome
        .findings
        .iter()
        .filter(|finding| !finding.tolerated)
        .map(|finding| finding.cause.as_str())
        .collect();
    Vec::from_iter(causes).join(", ")
}

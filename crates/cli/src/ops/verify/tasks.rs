//! Reads the frozen files again. No hash covers a task's group, tags or input as they are stored.

use repeval_core::Task;
use repeval_storage::{RunFile, ScoringId};
use repeval_suite::Suite;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::ledger::{Flaw, Gap, Ledger, Part};
use crate::Error;
use crate::suite::{FrozenSuite, UnpackError};

pub(super) fn check(run: &RunFile, ledger: &mut Ledger) -> Result<(), Error> {
    if run.experiment.import.is_some() {
        ledger.pass_over(Gap::ImportedRecords);
        return Ok(());
    }
    let (_folder, suite) = match load(run) {
        Ok(loaded) => loaded,
        Err(error) => {
            ledger.pass_over(Gap::SuiteUnreadable(error.to_string()));
            return Ok(());
        }
    };
    run.each_task(ScoringId::FROZEN, |index, stored, _| {
        let name = format!("task {}/{}", stored.family, stored.id);
        let is_there = |indexes: &[usize]| indexes.binary_search(&index).is_ok();
        if is_there(suite.planned_tasks()) || is_there(suite.dev_tasks()) {
            ledger.enter(Part::Tasks, name, flaws(&stored, &suite.task(index).task));
        } else {
            ledger.enter(Part::Tasks, name, [Flaw::NotInSuite]);
        }
        Ok(())
    })
}

fn load(run: &RunFile) -> Result<(TempDir, Suite), UnpackError> {
    let folder = TempDir::with_prefix("repeval-").map_err(|source| UnpackError::Write {
        path: std::env::temp_dir(),
        source,
    })?;
    let loaded = FrozenSuite::write(run, folder.path())?.load()?;
    Ok((folder, loaded.suite))
}

fn flaws(stored: &Task, fresh: &Task) -> Vec<Flaw> {
    if stored == fresh {
        return Vec::new();
    }
    Flaw::among(fields(stored), fields(fresh))
}

fn fields(task: &Task) -> [(&'static str, Value); 12] {
    [
        ("family", json!(task.family)),
        ("id", json!(task.id)),
        ("group", json!(task.group)),
        ("split", json!(task.split)),
        ("tags", json!(task.tags)),
        ("input", json!(task.input)),
        ("documents", json!(task.documents)),
        ("tools_withheld", json!(task.tools_withheld)),
        ("extras", json!(task.extras)),
        ("expect", json!(task.labels.expect)),
        ("decision", json!(task.labels.decision)),
        (
            "draft",
            json!(task.labels.draft.as_ref().map(ToString::to_string)),
        ),
    ]
}

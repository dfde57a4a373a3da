//! Reads which of a scoring's labels began as outputs.

use crate::tasks::{LABEL_COLUMNS, read_labels};
use crate::{Result, RunFile, ScoringId};

#[derive(Clone, Debug, serde::Serialize)]
pub struct DraftedLabel {
    pub family: String,
    pub task: String,
    /// The model and the condition whose output it was.
    pub source: String,
    /// It was left as it was.
    pub unchanged: bool,
}

impl RunFile {
    /// In the order of their tasks.
    pub fn drafted_labels(&self, scoring: ScoringId) -> Result<Vec<DraftedLabel>> {
        let sql = format!(
            "SELECT family, name, {LABEL_COLUMNS}
             FROM label JOIN task ON task.id = label.task
             WHERE scoring = ? AND draft IS NOT NULL
             ORDER BY label.task"
        );
        let drafted = self.database.all(&sql, [scoring], |row| {
            let family = row.get()?;
            let task = row.get()?;
            let labels = read_labels(row)?;
            let drafted = labels.draft.zip(labels.expect);
            Ok(drafted.map(|(draft, label)| DraftedLabel {
                family,
                task,
                unchanged: draft.is(&label),
                source: draft.source,
            }))
        })?;
        Ok(drafted.into_iter().flatten().collect())
    }

    /// Whether any task has a label or a decision under this scoring.
    pub fn has_labels(&self, scoring: ScoringId) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM label
                WHERE scoring = ? AND (expect IS NOT NULL OR decision IS NOT NULL)
            )";
        self.database.one(sql, [scoring], |row| row.get())
    }
}

//! How a score's grades are held in its row, and which own scores a scoring has.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{FieldGrades, Grades, ValueGrades, Vote};

use crate::columns::Columns;
use crate::{Result, RunFile, ScoringId};

/// What [`read_grades`] reads. Fields and classes are left out unless `:with_findings`.
pub(crate) const GRADE_COLUMNS: &str = "
    field_accuracy, values_right, values_wanted, values_given,
    CASE WHEN :with_findings THEN field_grades END, CASE WHEN :with_findings THEN classes END,
    score.scores, vote, vote_right";

/// One of the user's own scores, over all trials of a scoring.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnScore {
    pub name: String,
    /// Those in which some trial has it. It applies to all their trials, with a value or without.
    pub families: BTreeSet<String>,
    /// `None` if no trial has a value for it.
    pub least: Option<f64>,
    pub greatest: Option<f64>,
}

impl RunFile {
    /// In the order of their names. It costs nothing where there are none.
    pub fn own_scores(&self, scoring: ScoringId) -> Result<Vec<OwnScore>> {
        let any = "SELECT EXISTS (SELECT 1 FROM score WHERE scoring = ? AND scores IS NOT NULL)";
        if !self.database.one(any, [scoring], |row| row.get())? {
            return Ok(Vec::new());
        }
        let sql = "
            SELECT own.key, task.family, min(own.value), max(own.value)
            FROM score
            CROSS JOIN measured_trial AS trial ON trial.position = score.trial
            CROSS JOIN task ON task.id = trial.task
            CROSS JOIN json_each(score.scores) AS own
            WHERE score.scoring = ? AND score.scores IS NOT NULL
            GROUP BY own.key, task.family";
        let mut by_name: BTreeMap<String, OwnScore> = BTreeMap::new();
        for part in self.database.all(sql, [scoring], read_own_score)? {
            by_name.entry(part.name.clone()).or_default().absorb(part);
        }
        Ok(by_name.into_values().collect())
    }
}

impl OwnScore {
    fn absorb(&mut self, other: Self) {
        self.name = other.name;
        self.families.extend(other.families);
        self.least = self.least.into_iter().chain(other.least).reduce(f64::min);
        let greatest = self.greatest.into_iter().chain(other.greatest);
        self.greatest = greatest.reduce(f64::max);
    }
}

fn read_own_score(row: &mut Columns<'_>) -> rusqlite::Result<OwnScore> {
    Ok(OwnScore {
        name: row.get()?,
        families: BTreeSet::from([row.get()?]),
        least: row.get()?,
        greatest: row.get()?,
    })
}

pub(crate) fn read_grades(row: &mut Columns<'_>, with_findings: bool) -> rusqlite::Result<Grades> {
    let values = read_values(row)?;
    let stored = row.maybe_json()?;
    let has_fields = with_findings && values.is_some();
    let exceptions = has_fields.then(|| stored.unwrap_or_default());
    Ok(Grades {
        values,
        fields: FieldGrades { exceptions },
        classes: row.maybe_json()?.unwrap_or_default(),
        scores: row.maybe_json()?.unwrap_or_default(),
        vote: read_vote(row)?,
    })
}

fn read_values(row: &mut Columns<'_>) -> rusqlite::Result<Option<ValueGrades>> {
    let field_accuracy: Option<f64> = row.get()?;
    let right: Option<u32> = row.get()?;
    let wanted: Option<u32> = row.get()?;
    let given: Option<u32> = row.get()?;
    Ok(field_accuracy.map(|field_accuracy| ValueGrades {
        field_accuracy,
        right: right.unwrap_or(0),
        wanted: wanted.unwrap_or(0),
        given: given.unwrap_or(0),
    }))
}

fn read_vote(row: &mut Columns<'_>) -> rusqlite::Result<Option<Vote>> {
    let value = row.get()?;
    let is_right: Option<bool> = row.get()?;
    Ok(is_right.map(|is_right| Vote { value, is_right }))
}

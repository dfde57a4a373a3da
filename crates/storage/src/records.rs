//! Reads a run's results, for reports and exports.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use repeval_core::{
    Attachment, Cluster, FieldTally, Finding, Purpose, Score, Spending, Split, Status, Stop, Usage, Usd, Verdict,
    Verdicts,
};
use rusqlite::{Row, params};

use crate::columns::Typed;
use crate::jobs::usage;
use crate::scorings::layer_bit;
use crate::{Error, Job, JobReader, Position, Result, RunFile, ScoringId};

/// What rates can be broken down by.
#[derive(Clone, Debug)]
pub struct TaskFacets {
    pub index: usize,
    pub family: String,
    pub id: String,
    pub group: Option<String>,
    pub split: Split,
    pub tags: BTreeMap<String, String>,
    pub expected_decision: Option<String>,
}

impl TaskFacets {
    /// The name of the task's cluster; `None` where each task is its own.
    pub fn cluster(&self, by: &Cluster) -> Option<&str> {
        match by {
            Cluster::Task => None,
            Cluster::Family => Some(&self.family),
            Cluster::Tag(name) => self.tags.get(name).map(String::as_str),
        }
    }
}

/// Hashes of what a task is made of under one condition and scoring, to tell what changed between two runs.
#[derive(Clone, Copy, Debug)]
pub struct TaskContent {
    pub input: u64,
    pub labels: u64,
    pub prompt: u64,
    pub schema: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Findings and fields are left empty, which halves the time.
    Verdicts,
    Findings,
}

/// A trial under one scoring, without its text.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub position: Position,
    pub id: String,
    pub cell: usize,
    pub task: usize,
    pub repeat: u32,
    pub status: Status,
    /// While the trial is pending, each layer that applies is unscored.
    pub verdicts: Verdicts,
    pub success_repaired: Option<bool>,
    pub confidence: Option<f64>,
    pub judged: Verdict,
    pub answer_hash: Option<i64>,
    pub stated_decision: Option<String>,
    pub findings: Vec<Finding>,
    pub fields: FieldTally,
}

/// A call, without its bodies.
#[derive(Clone, Debug)]
pub struct CallSummary {
    pub cell: usize,
    pub task: usize,
    pub purpose: Purpose,
    pub started_at: String,
    pub replied: bool,
    pub reused: bool,
    pub usage: Option<Usage>,
    pub cost: Option<Usd>,
    pub allowance: Option<Usd>,
    pub latency_ms: Option<u64>,
    pub returned_model: Option<String>,
    pub upstream: Option<String>,
}

/// A row of the `calls` view.
#[derive(Clone, Debug, serde::Serialize)]
pub struct CallRecord {
    /// `None` for a judge's call, as are `model` and `condition`.
    pub trial: Option<String>,
    pub purpose: Purpose,
    pub turn: u32,
    pub attempt: u32,
    pub http_status: Option<u16>,
    pub requested_model: String,
    pub returned_model: Option<String>,
    pub request: String,
    pub response: Option<String>,
    pub error: Option<String>,
    pub cost_usd: Option<Usd>,
    pub allowance_usd: Option<Usd>,
    pub started_at: String,
    pub latency_ms: Option<u64>,
    pub model: Option<String>,
    pub condition: Option<String>,
    pub state: String,
    pub stop: Option<Stop>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub upstream: Option<String>,
    pub fingerprint: Option<String>,
    pub request_id: Option<String>,
    pub reused_from: Option<String>,
}

/// The trials that a run took over from one other.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Reuse {
    pub run: String,
    pub trials: u64,
    /// The times of their first and last call.
    pub from: String,
    pub to: String,
}

/// All that is known of a trial under one scoring.
pub struct TrialRecord {
    pub job: Job,
    pub score: Score,
    pub spending: Spending,
    /// Summed over its calls.
    pub latency_ms: Option<u64>,
    /// When its first call was made.
    pub started_at: Option<String>,
}

const OUTCOME: &str = "
    SELECT position, trial.id, cell, trial.task, repeat, status,
           CASE WHEN structure IS NULL THEN (SELECT layers FROM label WHERE scoring = ?1 AND task = trial.task) ELSE 0 END,
           structure, semantics, decision, protocol, stated_decision,
           CASE WHEN ?2 THEN nullif(findings, '[]') END, CASE WHEN ?2 THEN fields END, success_repaired, confidence,
           answer_hash, judged
    FROM trial LEFT JOIN score ON score.scoring = ?1 AND score.trial = position";

const CALL: &str = "
    SELECT trial, purpose, turn, attempt, http_status, requested_model, returned_model, request, response, error,
           cost_usd, allowance_usd, started_at, latency_ms, model, condition, state, stop, input_tokens, output_tokens,
           upstream, fingerprint, request_id, reused_from
    FROM calls";

impl RunFile {
    /// In order of their indexes.
    pub fn each_task_facets<E: From<Error>>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(TaskFacets) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = r#"SELECT id, family, name, "group", split, tags, decision FROM task
                     JOIN label ON label.task = id AND label.scoring = ? ORDER BY id"#;
        let facets = |row: &Row<'_>| {
            Ok(TaskFacets {
                index: row.get(0)?,
                family: row.get(1)?,
                id: row.get(2)?,
                group: row.get(3)?,
                split: row.word(4)?,
                tags: row.json(5)?,
                expected_decision: row.get(6)?,
            })
        };
        self.each(sql, [scoring.0], facets, visit)
    }

    /// The text of a task's contract under the suite's first condition.
    pub fn first_schema(&self, task: usize) -> Result<String> {
        let sql = "SELECT text FROM prompt JOIN setup ON setup.id = prompt.setup JOIN schema ON hash = schema_hash
               WHERE task = ? AND condition = ?";
        let first = self.experiment.conditions.first().map(|condition| &condition.name);
        Ok(self.all(sql, params![task, first], |row| row.get(0))?.pop().unwrap_or_default())
    }

    /// `FAMILY/ID`.
    pub fn task_name(&self, index: usize) -> Result<String> {
        Ok(self
            .all("SELECT family || '/' || name FROM task WHERE id = ?", [index], |row| row.get(0))?
            .pop()
            .unwrap_or_default())
    }

    /// By the task's index. The hashes are comparable only within one process.
    pub fn task_contents(&self, scoring: ScoringId, condition: &str) -> Result<BTreeMap<usize, TaskContent>> {
        let sql = "SELECT task.id, input || documents || coalesce(extras, ''), coalesce(expect, '') || coalesce(decision, ''),
                          preamble || tools || CAST(substr(bytes, 1, head) AS TEXT) || middle || CAST(substr(bytes, length(bytes) - tail + 1, tail) AS TEXT),
                          schema_hash
                   FROM task JOIN label ON label.task = task.id AND label.scoring = ?
                   JOIN prompt ON prompt.task = task.id AND prompt.condition = ? JOIN setup ON setup.id = prompt.setup JOIN base ON base.id = prompt.base";
        let content = |row: &Row<'_>| {
            let hash = |index| {
                Ok::<_, rusqlite::Error>(
                    BuildHasherDefault::<DefaultHasher>::new().hash_one(row.get_ref(index)?.as_bytes()?),
                )
            };
            Ok((row.get(0)?, TaskContent { input: hash(1)?, labels: hash(2)?, prompt: hash(3)?, schema: hash(4)? }))
        };
        Ok(self.all(sql, params![scoring.0, condition], content)?.into_iter().collect())
    }

    /// In the order of running.
    pub fn each_outcome<E: From<Error>>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_outcome_in(Detail::Findings, scoring, visit)
    }

    pub fn has_verifier_errors(&self, scoring: ScoringId) -> Result<bool> {
        let sql = r#"SELECT 1 FROM score WHERE scoring = ? AND NOT success AND instr(findings, '"cause":"verifier_error"') LIMIT 1"#;
        Ok(!self.all(sql, [scoring.0], |_| Ok(()))?.is_empty())
    }

    /// The trials that are a success under one of two scorings and not under the other.
    pub fn flipped(&self, a: ScoringId, b: ScoringId) -> Result<Vec<Position>> {
        let sql =
            "SELECT new.trial FROM score AS new CROSS JOIN score AS old ON old.scoring = ? AND old.trial = new.trial
               WHERE new.scoring = ? AND old.success != new.success";
        self.all(sql, [a.0, b.0], |row| row.get(0).map(Position))
    }

    pub fn each_outcome_in<E: From<Error>>(
        &self,
        detail: Detail,
        scoring: ScoringId,
        visit: impl FnMut(Outcome) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each(
            &format!("{} ORDER BY position", OUTCOME.replace("FROM trial", "FROM measured_trial AS trial")),
            params![scoring.0, detail == Detail::Findings],
            |row| self.read_outcome(row),
            visit,
        )
    }

    pub fn outcome(&self, scoring: ScoringId, position: Position) -> Result<Outcome> {
        let found = self
            .all(&format!("{OUTCOME} WHERE position = ?3"), [scoring.0, 1, position.0], |row| self.read_outcome(row))?;
        found.into_iter().next().ok_or_else(|| Error::damaged(self.path(), "a trial has no labels"))
    }

    fn read_outcome(&self, row: &Row<'_>) -> rusqlite::Result<Outcome> {
        let layers: u8 = row.get(6)?;
        let verdicts = match row.maybe_word(7)? {
            Some(structure) => {
                Verdicts { structure, semantics: row.word(8)?, decision: row.word(9)?, protocol: row.word(10)? }
            }
            None => Verdicts::from_fn(|layer| {
                if layers & layer_bit(layer) == 0 { Verdict::NotApplicable } else { Verdict::Unscored }
            }),
        };
        Ok(Outcome {
            position: Position(row.get(0)?),
            id: row.get(1)?,
            cell: row.index(2, self.experiment.cells.len())?,
            task: row.get(3)?,
            repeat: row.get(4)?,
            status: row.word(5)?,
            verdicts,
            success_repaired: row.get(14)?,
            confidence: row.get(15)?,
            answer_hash: row.get(16)?,
            judged: row.maybe_word(17)?.unwrap_or(Verdict::NotApplicable),
            stated_decision: row.get(11)?,
            findings: row.maybe_json(12)?.unwrap_or_default(),
            fields: row.maybe_json(13)?.unwrap_or_default(),
        })
    }

    pub fn each_call_summary<E: From<Error>>(
        &self,
        visit: impl FnMut(CallSummary) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = "SELECT input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
                          cell, task, purpose, state = 'replied', cost_usd, allowance_usd, latency_ms, returned_model, upstream,
                          reused, started_at
                   FROM call CROSS JOIN trial ON position = call.trial";
        let summary = |row: &Row<'_>| {
            Ok(CallSummary {
                usage: usage(row)?,
                cell: row.index(5, self.experiment.cells.len())?,
                task: row.get(6)?,
                purpose: row.word(7)?,
                replied: row.get(8)?,
                reused: row.get(14)?,
                started_at: row.get(15)?,
                cost: row.money(9)?,
                allowance: row.money(10)?,
                latency_ms: row.get(11)?,
                returned_model: row.get(12)?,
                upstream: row.get(13)?,
            })
        };
        self.each(sql, [], summary, visit)
    }

    /// In the order of sending, each request whole, with its attachments.
    pub fn each_call<E: From<Error>>(
        &self,
        mut visit: impl FnMut(CallRecord) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each(&format!("{CALL} ORDER BY number"), [], call_record, |call| {
            visit(CallRecord { request: Attachment::fill_in(call.request, |hash| self.blob(hash))?, ..call })
        })
    }

    pub fn calls_of(&self, trial: Position) -> Result<Vec<CallRecord>> {
        self.all(&format!("{CALL} WHERE position = ? ORDER BY number"), [trial.0], call_record)
    }

    pub fn reuses(&self) -> Result<Vec<Reuse>> {
        let sql = "SELECT reused_from, count(DISTINCT position), min(started_at), max(started_at)
               FROM measured_trial CROSS JOIN call ON call.trial = position WHERE reused_from IS NOT NULL AND reused GROUP BY 1";
        self.all(sql, [], |row| Ok(Reuse { run: row.get(0)?, trials: row.get(1)?, from: row.get(2)?, to: row.get(3)? }))
    }

    /// Trials whose id starts with `name`, or else those of the task `name` or `FAMILY/name`.
    pub fn find_trials(&self, name: &str) -> Result<Vec<Position>> {
        let position = |row: &Row<'_>| row.get(0).map(Position);
        let by_task =
            "SELECT position FROM trial WHERE task IN (SELECT id FROM task WHERE ?1 IN (name, family || '/' || name))
                       ORDER BY task, cell, repeat";
        match self.all(by_task, [name], position)? {
            none if none.is_empty() => {
                self.all("SELECT position FROM trial WHERE substr(id, 1, length(?1)) = ?1", [name], position)
            }
            found => Ok(found),
        }
    }

    /// `jobs` must read with the labels of `scoring`.
    pub fn trial_record(&self, jobs: &mut JobReader, scoring: ScoringId, outcome: Outcome) -> Result<TrialRecord> {
        let Outcome {
            position, verdicts, judged, success_repaired, confidence, stated_decision, findings, fields, ..
        } = outcome;
        let sql = "SELECT CASE output WHEN '' THEN text ELSE output END FROM score
                   JOIN trial ON position = score.trial LEFT JOIN call ON call.id = final_call WHERE scoring = ? AND score.trial = ?";
        let output = self.all(sql, params![scoring.0, position.0], |row| row.get(0))?.pop().flatten();
        let (mut spending, mut latency_ms, mut started_at) = (Spending::default(), None, None);
        let sql = "SELECT cost_usd, allowance_usd, latency_ms, started_at FROM call WHERE trial = ? ORDER BY id";
        let call = |row: &Row<'_>| Ok((row.money(0)?, row.money(1)?, row.get::<_, Option<u64>>(2)?, row.get(3)?));
        for (cost, allowance, latency, started) in self.all(sql, [position.0], call)? {
            spending.add_call(cost, allowance);
            started_at.get_or_insert(started);
            latency_ms = latency.map(|latency| latency.saturating_add(latency_ms.unwrap_or(0))).or(latency_ms);
        }
        let score = Score {
            output_is_reply: false,
            verdicts,
            judged,
            success_repaired,
            confidence,
            stated_decision,
            output,
            findings,
            fields,
        };
        Ok(TrialRecord { job: jobs.job(self, position)?, score, spending, latency_ms, started_at })
    }
}

fn call_record(row: &Row<'_>) -> rusqlite::Result<CallRecord> {
    // A body need not be UTF-8.
    let text = |index| {
        Ok::<_, rusqlite::Error>(
            row.get_ref(index)?.as_bytes_or_null()?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
        )
    };
    Ok(CallRecord {
        trial: row.get(0)?,
        purpose: row.word(1)?,
        turn: row.get(2)?,
        attempt: row.get(3)?,
        http_status: row.get(4)?,
        requested_model: row.get(5)?,
        returned_model: row.get(6)?,
        request: text(7)?.unwrap_or_default(),
        response: text(8)?,
        error: row.get(9)?,
        cost_usd: row.money(10)?,
        allowance_usd: row.money(11)?,
        started_at: row.get(12)?,
        latency_ms: row.get(13)?,
        model: row.get(14)?,
        condition: row.get(15)?,
        state: row.get(16)?,
        stop: row.maybe_word(17)?,
        input_tokens: row.get(18)?,
        output_tokens: row.get(19)?,
        upstream: row.get(20)?,
        fingerprint: row.get(21)?,
        request_id: row.get(22)?,
        reused_from: row.get(23)?,
    })
}

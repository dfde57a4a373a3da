//! Holds the rows of one run's report against a gate.

use repeval_core::text::count;
use repeval_storage::RunFile;

use super::{Figure, Gate, GateResult, RowResult};
use crate::Error;
use crate::figures::{Dimension, Metric, Report, Row};
use crate::wording::standing;

impl Report {
    /// Every row that the gate is narrowed to must meet it.
    pub fn check(&self, gate: &Gate, run: &RunFile) -> Result<GateResult, Error> {
        let mut results = Vec::new();
        for row in rows_under(gate, self)? {
            if let Some(result) = check_row(gate, row, run)? {
                results.push(result);
            }
        }
        Ok(gate.conclude(obstacles(gate, self), results))
    }
}

fn rows_under<'a>(gate: &Gate, report: &'a Report) -> Result<Vec<&'a Row>, Error> {
    gate.check_fit(&report.experiment)?;
    let mut rows: Vec<&Row> = report.rows.iter().collect();
    let narrowings = [
        (Dimension::Model, &gate.filter.model),
        (Dimension::Condition, &gate.filter.condition),
    ];
    for (dimension, wanted) in narrowings {
        if wanted.is_none() {
            continue;
        }
        let Some(column) = report.breakdown.by.iter().position(|by| *by == dimension) else {
            return Err(Error::GateOnPooledRows {
                gate: gate.text.clone(),
                dimension,
            });
        };
        rows.retain(|row| row.key[column] == *wanted);
    }
    Ok(rows)
}

/// `None` where the row has no finished trial that the gate's metric applies to.
fn check_row(gate: &Gate, row: &Row, run: &RunFile) -> Result<Option<RowResult>, Error> {
    let Some(rate) = row.rates.get(&gate.metric) else {
        return Ok(None);
    };
    if gate.figure != Figure::EachTask {
        let interval = rate.share.interval;
        return Ok(interval.map(|interval| gate.check_interval(&row.title(), interval)));
    }

    let Some(worst) = rate.worst_task else {
        return Ok(None);
    };
    if gate.is_met_by(worst.passes.rate()) {
        return Ok(Some(RowResult::Met));
    }
    let title = row.title();
    let task = run.task_name(worst.task as usize)?;
    let how = format!("{title} has {} on its worst task, {task}", worst.passes);
    Ok(Some(RowResult::Missed(how)))
}

/// Why the figures can pass no gate, whatever they are.
fn obstacles(gate: &Gate, report: &Report) -> Vec<String> {
    let mut obstacles = Vec::new();
    if report.counts.pending > 0 {
        let trials = count(report.counts.pending, "trial");
        obstacles.push(format!("the run is unfinished, with {trials} pending"));
    }
    if report.verifier_errors() > 0 {
        obstacles.push("the verifier failed on some trials".to_owned());
    }
    if gate.metric == Metric::Judge && !standing::judge_counts(&report.scoring) {
        obstacles.push("the scoring has no validated judge".to_owned());
    }
    if let Some(shard) = report.shard {
        obstacles.push(format!(
            "this is only shard {shard}; merge the shards first"
        ));
    }
    if !report.left_out.is_empty() {
        let cells = count(report.left_out.len(), "cell");
        obstacles.push(format!("compatibility was not established for {cells}"));
    }
    obstacles
}

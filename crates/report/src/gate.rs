//! Thresholds for CI, such as `success>=0.9`.

use std::str::FromStr;

use repeval_core::text::count;
use repeval_core::{Experiment, Word};
use repeval_storage::RunFile;

use crate::report::Row;
use crate::{CellFilter, Error, Interval, Metric, Report};

/// 27/30 must meet 0.9, and 7 of 1,000 must meet 0.7%, however either was rounded.
pub const ROUNDING: f64 = 1e-12;
const FORMS: &str =
    "write METRIC>=0.9, METRIC.low>=0.9 or METRIC.each_task>=0.9; to compare, METRIC.diff.high>=0";

#[derive(Clone, Debug)]
pub struct Gate {
    text: String,
    filter: CellFilter,
    pub(crate) metric: Metric,
    /// It is about a difference between two sides.
    pub is_difference: bool,
    pub(crate) figure: Figure,
    is_at_least: bool,
    allows_equal: bool,
    threshold: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Figure {
    Rate,
    Low,
    High,
    EachTask,
}

pub struct GateResult {
    pub gate: String,
    /// Empty when the gate holds.
    pub failures: Vec<String>,
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at = text
            .find(['<', '>'])
            .ok_or_else(|| format!("{FORMS} (in quotes, or the shell takes the > for itself)"))?;
        let (name, rest) = (text[..at].trim(), &text[at + 1..]);
        // A model's name may hold a colon, and a metric's may not.
        let (filter, name) = match name.rsplit_once(':') {
            Some((filter, name)) => (CellFilter::parse(filter, &mut [])?, name.trim()),
            None => (CellFilter::default(), name),
        };
        let (metric, path) = name.split_once('.').unwrap_or((name, ""));
        let (is_difference, figure) = match path {
            "" | "rate" => (false, Figure::Rate),
            "low" => (false, Figure::Low),
            "high" => (false, Figure::High),
            "each_task" => (false, Figure::EachTask),
            "diff" => (true, Figure::Rate),
            "diff.low" => (true, Figure::Low),
            "diff.high" => (true, Figure::High),
            _ => return Err(FORMS.to_owned()),
        };
        let (is_at_least, number) = (
            text[at..].starts_with('>'),
            rest.strip_prefix('=').unwrap_or(rest).trim(),
        );
        let threshold = number.strip_suffix('%').map_or_else(
            || number.parse(),
            |percent| percent.trim().parse().map(|percent: f64| percent / 100.0),
        );
        let threshold = threshold
            .ok()
            .filter(|threshold| (if is_difference { -1.0 } else { 0.0 }..=1.0).contains(threshold));
        if figure == Figure::EachTask && !is_at_least {
            return Err("each_task takes a lower limit, as in success.each_task>=0.8".to_owned());
        }
        if is_difference && filter != CellFilter::default() {
            return Err("narrow the sides instead, as in latest:condition=schema".to_owned());
        }
        Ok(Self {
            text: text.to_owned(),
            filter,
            metric: Metric::parse_or_hint(metric)?,
            is_difference,
            figure,
            is_at_least,
            allows_equal: rest.starts_with('='),
            threshold: threshold.ok_or(
                "the threshold must be a fraction such as 0.9, or a percentage such as 90%",
            )?,
        })
    }
}

impl Gate {
    /// Whether it is narrowed to cells that the experiment has.
    pub fn check_fit(&self, experiment: &Experiment) -> Result<(), Error> {
        let lacks = |what: &str| Error::Usage(format!("--gate {}: the run has {what}", self.text));
        match self
            .filter
            .cells(experiment)
            .map_err(|what| lacks(&what))?
            .is_empty()
        {
            true => Err(lacks("no such cell, since the suite excludes it")),
            false => Ok(()),
        }
    }

    fn holds(&self, value: f64) -> bool {
        if (value - self.threshold).abs() < ROUNDING {
            self.allows_equal
        } else {
            (value > self.threshold) == self.is_at_least
        }
    }

    /// How the row named `title` misses the gate, if it does.
    pub(crate) fn miss(&self, title: &str, interval: Interval) -> Option<String> {
        let value = match self.figure {
            Figure::Low => interval.low,
            Figure::High => interval.high,
            _ => interval.rate,
        };
        (!self.holds(value)).then(|| format!("{title} has {value:.4}"))
    }

    /// `obstacles` fail any gate. `misses` has an entry for each row that the gate applies to.
    pub(crate) fn result(&self, obstacles: &[String], misses: Vec<Option<String>>) -> GateResult {
        let idle = (misses.is_empty() && obstacles.is_empty())
            .then(|| format!("no trial is judged for {}", self.metric));
        GateResult {
            gate: self.text.clone(),
            failures: obstacles
                .iter()
                .cloned()
                .chain(idle)
                .chain(misses.into_iter().flatten())
                .collect(),
        }
    }
}

impl Report {
    fn rows_under(&self, gate: &Gate) -> Result<Vec<&Row>, Error> {
        gate.check_fit(&self.experiment)?;
        let mut rows: Vec<_> = self.rows.iter().collect();
        for (dimension, wanted) in gate.filter.wanted() {
            let column = self.breakdown.by.iter().position(|by| *by == dimension);
            let column = column.ok_or_else(|| {
                Error::Usage(format!("--gate {}: add {dimension} to --by", gate.text))
            })?;
            rows.retain(|row| row.key[column].as_deref() == Some(wanted));
        }
        Ok(rows)
    }

    /// Every row that the gate is narrowed to must meet it.
    pub fn check(&self, gate: &Gate, run: &RunFile) -> Result<GateResult, Error> {
        let obstacles = [
            (self.counts.pending > 0).then(|| {
                format!(
                    "the run is unfinished, with {} pending",
                    count(self.counts.pending, "trial")
                )
            }),
            (self.verifier_errors() > 0).then(|| "the verifier failed on some trials".to_owned()),
            (gate.metric == Metric::Judge && !crate::standing::judge_counts(&self.scoring))
                .then(|| "the scoring has no validated judge".to_owned()),
            self.shard
                .map(|shard| format!("this is only shard {shard}; merge the shards first")),
            (!self.left_out.is_empty()).then(|| {
                format!(
                    "compatibility was not established for {}",
                    count(self.left_out.len(), "cell")
                )
            }),
        ];
        let mut misses = Vec::new();
        for (row, rate) in self
            .rows_under(gate)?
            .into_iter()
            .filter_map(|row| Some((row, row.rates.get(&gate.metric)?)))
        {
            match (gate.figure, rate.worst_task, rate.share.interval) {
                (Figure::EachTask, Some((task, [passed, n])), _)
                    if !gate.holds(f64::from(passed) / f64::from(n)) =>
                {
                    misses.push(Some(format!(
                        "{} has {passed}/{n} on its worst task, {}",
                        row.title(),
                        run.task_name(task as usize)?
                    )));
                }
                (Figure::EachTask, Some(_), _) => misses.push(None),
                (.., interval) => {
                    misses.extend(interval.map(|interval| gate.miss(&row.title(), interval)))
                }
            }
        }
        Ok(gate.result(&obstacles.into_iter().flatten().collect::<Vec<_>>(), misses))
    }
}

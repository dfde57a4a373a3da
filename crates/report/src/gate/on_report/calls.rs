//! The gates that count calls: on latency, and on cost.

use std::collections::BTreeMap;

use repeval_core::Spending;
use repeval_core::text::count;

use super::Scope;
use crate::Error;
use crate::gate::{GateRow, GateVerdict};
use crate::latency::Latencies;

#[derive(Default)]
struct RowLatencies {
    of_replies: Latencies,
    /// With the calls that failed, such as by a timeout, where they took longer than the limit.
    with_slow_failures: Latencies,
}

impl Scope<'_> {
    pub(super) fn check_latency(&self, percent: u64) -> Result<Vec<GateRow>, Error> {
        let mut rows = BTreeMap::<usize, RowLatencies>::new();
        self.run.each_call_summary(|call| {
            if let Some(row) = self.row_of(call.cell, call.task) {
                let counts = |ms: &u64| call.replied || *ms as f64 > self.gate.threshold;
                let latencies = rows.entry(row).or_default();
                latencies.of_replies.extend(Latencies::of_call(&call));
                let of_any_call = call.latency_ms.filter(counts);
                latencies.with_slow_failures.extend(of_any_call);
            }
            Ok::<_, Error>(())
        })?;
        let check = |(row, latencies)| self.check_percentile(&self.title(row), &latencies, percent);
        Ok(rows.into_iter().map(check).collect())
    }

    fn check_percentile(&self, title: &str, latencies: &RowLatencies, percent: u64) -> GateRow {
        let Some(latency) = latencies.of_replies.percentile(percent) else {
            let replies = count(latencies.of_replies.count(), "reply");
            let least = Latencies::least_replies(percent);
            return GateRow::unknown(
                title,
                &format!("only {replies}, and p{percent} needs {least}"),
            );
        };
        let words = format!("{latency} ms");
        let mut row = self.gate.check_value(title, latency as f64, &words);

        let at_worst = latencies.with_slow_failures.percentile(percent);
        let is_hidden = at_worst.is_some_and(|latency| !self.gate.is_met_by(latency as f64));
        if row.holds() && is_hidden && !self.allow_errors {
            row.verdict = GateVerdict::Fails;
            row.reading += ", but only without its calls that timed out or failed; \
                            --allow-errors leaves them out";
        }
        row
    }

    /// The sum of all that this run paid for what the gate is about, preflight included.
    pub(super) fn check_cost(&self) -> Result<GateRow, Error> {
        let mut spending = Spending::default();
        self.run.each_call_summary(|call| {
            let is_picked = self.cells.contains(&call.cell) && self.tasks.contains_key(&call.task);
            if is_picked && !call.reused {
                spending.add_call(call.cost, call.allowance);
            }
            Ok::<_, Error>(())
        })?;

        let mut title = "the run".to_owned();
        if !self.gate.filter.is_empty() {
            title += &format!(", with {},", self.gate.filter);
        }
        if spending.unknown_calls > 0 {
            let calls = count(spending.unknown_calls, "call");
            let reason = format!("{calls} of unknown cost; give the model a `price`");
            return Ok(GateRow::unknown(&title, &reason));
        }
        let cost = spending.known_usd;
        let words = format!("a cost of {}", cost.rounded());
        Ok(self.gate.check_value(&title, cost.to_f64(), &words))
    }
}

//! Counts one row's trials and calls as they stream by, and sums them up.

use repeval_core::Status;
use repeval_storage::{CallSummary, Counts, Outcome};

use super::acceptance::AcceptanceTally;
use super::breakdown::Key;
use super::calls::CallsTally;
use super::causes::CausesTally;
use super::confidence::ConfidenceTally;
use super::confusion::ConfusionTally;
use super::decisions::DecisionsTally;
use super::failures::Failures;
use super::fields::FieldsTally;
use super::graded::GradedTally;
use super::rates::RatesTally;
use super::retried::{RetriedSuccess, RetriedTally};
use super::{Metric, Report, Row};

#[derive(Default)]
pub(super) struct Tally {
    counts: Counts,
    rates: RatesTally,
    failures: Failures,
    causes: CausesTally,
    fields: FieldsTally,
    decisions: DecisionsTally,
    confidence: ConfidenceTally,
    calls: CallsTally,
    retried: RetriedTally,
    acceptance: AcceptanceTally,
    graded: GradedTally,
    confusion: ConfusionTally,
}

impl Tally {
    pub(super) fn add_trial(&mut self, outcome: &Outcome, report: &Report) {
        let experiment = &report.experiment;
        self.counts.add(outcome.status);
        if outcome.status == Status::Pending {
            self.rates.add_pending(outcome, experiment);
            return;
        }
        self.rates.add_finished(outcome, experiment);
        self.failures.add(outcome);
        self.causes.add(outcome);
        self.fields.add(outcome);
        self.decisions.add(outcome, &report.breakdown);
        self.confidence.add(outcome);
        self.acceptance.add(outcome);
        self.graded.add(outcome, &report.meters);
        self.confusion.add(outcome);
    }

    pub(super) fn add_call(&mut self, call: &CallSummary) {
        self.calls.add(call);
    }

    pub(super) fn add_retried(&mut self, success: RetriedSuccess) {
        self.retried.add(success);
    }

    pub(super) fn into_row(mut self, key: Key, report: &Report) -> Row {
        self.rates.close();
        let breakdown = &report.breakdown;
        let rates = self.rates.rates(breakdown);
        let unit = rates.get(&Metric::Success).and_then(|rate| rate.share.unit);
        Row {
            key,
            counts: self.counts,
            rates,
            success_among_replies: self.rates.success_among_replies(breakdown),
            success_among_valid: self.rates.success_among_valid(breakdown),
            failures: self.failures,
            causes: self.causes.causes(&self.rates, breakdown),
            causes_by_path: self.causes.into_path_counts(),
            fields: self.fields.sum_up(breakdown),
            decisions: self.decisions.into_counts(breakdown),
            repeats: self.rates.repeats(breakdown, report.experiment.repeats),
            confidence: self.confidence.sum_up(breakdown),
            latency_ms: self.calls.latency(),
            input_tokens: self.calls.tokens.input.total(&report.experiment),
            output_tokens: self.calls.tokens.output.total(&report.experiment),
            spending: self.calls.spending,
            cost_per_success: self.calls.cost_per_success(self.rates.total_successes()),
            repairs: self.calls.repairs,
            reused: self.calls.reused,
            retried: self.retried.sum_up(&self.rates, breakdown),
            corrected: None,
            unit,
            accepted: self.acceptance.accepted(&self.rates, breakdown),
            rejections: self.acceptance.into_rejections(),
            metrics: self.graded.sum_up(&report.meters, breakdown),
            confusion: self.confusion.sum_up(breakdown),
        }
    }
}

//! Judges a trial that was imported, and may come with a verdict and scores of its own.
//!
//! A recorded verdict stands for the comparison with the label, since whoever reached it knew how
//! the reply was to be read. It gives way where a schema or an `extract` pattern tells us that too.

use std::collections::BTreeSet;

use repeval_core::{
    AnswerKind, Cause, Finding, Imported, Labels, Layer, Task, Transcript, Verdict,
};

use crate::{Case, Judgement, Scorer};

impl Scorer {
    pub(crate) fn judge_imported(
        &self,
        case: Case<'_>,
        transcript: &Transcript,
        imported: &Imported,
    ) -> Judgement<'_> {
        let has_a_reading =
            imported.has_schema || !self.verifier.extract_of(&case.family.name).is_empty();
        let can_compare = has_a_reading && case.task.labels != Labels::default();

        let mut judgement = if imported.answer == AnswerKind::Absent {
            let mut judgement = Judgement::new(&self.verifier.tolerate, BTreeSet::new());
            judgement.hear_record(imported.verdict);
            judgement
        } else if imported.verdict == Verdict::NotApplicable || can_compare {
            self.judge_transcript(case, transcript)
        } else {
            let task = &Task {
                labels: Labels::default(),
                ..case.task.clone()
            };
            let mut judgement = self.judge_transcript(Case { task, ..case }, transcript);
            if !has_a_reading {
                judgement.set_aside(Layer::Structure);
            }
            judgement.hear_record(imported.verdict);
            judgement
        };

        let has_verdict = matches!(imported.verdict, Verdict::Pass | Verdict::Fail);
        let keeps_verdict_apart = has_verdict && judgement.applies(Layer::Structure);
        let scores = &mut judgement.grading.recorded_scores;
        scores.clone_from(&imported.scores);
        if keeps_verdict_apart {
            let passed = imported.verdict == Verdict::Pass;
            scores.insert(Imported::VERDICT_SCORE.to_owned(), f64::from(passed));
        }
        judgement
    }
}

impl Judgement<'_> {
    fn hear_record(&mut self, verdict: Verdict) {
        self.recorded = verdict;
        let has_a_reason = self.findings.iter().any(|finding| finding.layer.is_none());
        let message = match verdict {
            Verdict::Fail => "the verdict that was reached elsewhere is a failure",
            Verdict::Unscored if !has_a_reason => "the record has no verdict, though others have",
            _ => return,
        };
        self.add([Finding::new(Cause::RecordedVerdict, "", message)]);
    }
}

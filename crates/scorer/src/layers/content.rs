//! Judges what an output says: against its labels, its sources, and the verifier's rules.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Layer, Rule, ScoreRule, Transcript};

use super::key_order::judge_key_order;
use crate::expression::{Bindings, EvaluationError};
use crate::{Case, Judgement, Scorer, evidence};

/// How much of a rule's source a finding quotes.
const MAX_RULE_CHARS: usize = 200;

impl Scorer {
    /// Judges the output that an earlier step left in `judgement`.
    pub(crate) fn judge_content<'a>(
        &'a self,
        case: Case<'_>,
        transcript: &Transcript,
        judgement: &mut Judgement<'a>,
    ) {
        let family = &case.family.name;
        let tool_calls = &transcript.tool_calls;
        // The output is taken out while findings are added, and put back at the end.
        let output = judgement.output.take();
        // One that lacks some of its defaults would be blamed for them.
        let Some(output) = output.filter(|_| !judgement.has_given_up) else {
            judgement.unscored.insert(Layer::Semantics);
            judgement.unscored.insert(Layer::Decision);
            judgement.unscored.extend(self.layers_of_checks(family));
            return;
        };

        if self.verifier.key_order {
            judge_key_order(case, &output, judgement);
        }
        self.judge_labels(case, &output, judgement);
        for check in self.verifier.fields_of(family) {
            let mut findings = evidence::ungrounded(check, &output, case, tool_calls);
            findings.extend(evidence::invented(check, &output, case.task, tool_calls));
            // A default comes from the schema, so the model owes no source for it.
            findings.retain(|finding| !judgement.defaulted.covers(&finding.path));
            judgement.add(findings);
        }
        let mut bindings = Bindings::of_output(case, &output, &self.keys_read, transcript);
        for rule in self.verifier.rules_of(family) {
            if judgement.applies(rule.layer) && self.can_apply(case, rule) {
                self.judge_rule(rule, &mut bindings, judgement);
            }
        }
        for score in self.verifier.scores_of(family) {
            if self.can_evaluate(case, &score.value) {
                self.measure(score, &mut bindings, judgement);
            }
        }
        judgement.output = Some(output);
    }

    fn measure(
        &self,
        score: &ScoreRule,
        bindings: &mut Bindings<'_>,
        judgement: &mut Judgement<'_>,
    ) {
        match self.expressions[&score.value].measure(bindings) {
            Ok(number) => {
                let name = score.name.clone();
                judgement.grading.scores.insert(name, Some(number));
            }
            Err(error) => {
                let message = format!("the score could not be evaluated: {error}");
                judgement.could_not_score(&score.name, &message);
            }
        }
    }

    fn judge_rule<'a>(
        &self,
        rule: &'a Rule,
        bindings: &mut Bindings<'_>,
        judgement: &mut Judgement<'a>,
    ) {
        if let Some(when) = &rule.when {
            match self.expressions[when].test(bindings) {
                Ok(true) => {}
                Ok(false) => return,
                // A broken output may lack what `when` reads. The rule then does not apply.
                Err(_) if judgement.breaks_schema => return,
                Err(error) => return could_not_evaluate(rule, &error, judgement),
            }
        }
        judgement.rules_applied.push(&rule.name);
        match self.expressions[&rule.assert].test(bindings) {
            Ok(true) => {}
            Ok(false) => judgement.add([broken(rule)]),
            Err(error) => could_not_evaluate(rule, &error, judgement),
        }
    }
}

fn broken(rule: &Rule) -> Finding {
    let source = excerpt(rule.assert.trim(), MAX_RULE_CHARS);
    let message = format!("`{}` does not hold: {source}", rule.name);
    Finding::new(Cause::Rule, &rule.path, message)
        .in_layer(rule.layer)
        .of_rule(&rule.name)
}

fn could_not_evaluate(rule: &Rule, error: &EvaluationError, judgement: &mut Judgement<'_>) {
    let message = format!("the rule could not be evaluated: {error}");
    judgement.could_not_check(rule.layer, &rule.name, &message);
}

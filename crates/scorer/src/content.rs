//! Judges what an output says: against its labels, its sources and the verifier's rules.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Label, Layer, ToolRecord};
use serde_json::Value;

use crate::expression::Bindings;
use crate::scorer::variables;
use crate::{Case, Judgement, Scorer, evidence, labels};

impl Scorer {
    /// Labels, grounding and rules.
    pub(crate) fn judge_content<'a>(
        &'a self,
        case: Case<'_>,
        tool_calls: &[ToolRecord],
        judgement: &mut Judgement<'a>,
    ) {
        let family = &case.family.name;
        let Some(output) = judgement.output.take() else {
            judgement
                .unscored
                .extend([Layer::Semantics, Layer::Decision]);
            judgement
                .unscored
                .extend(self.verifier.rules_of(family).map(|rule| rule.layer));
            judgement.unscored.extend(
                self.verifier
                    .commands_of(family)
                    .map(|(_, command)| command.layer),
            );
            return;
        };
        let checks = self.verifier.fields_of(family);
        match case.task.labels.expect.as_ref().map(Label::parse) {
            Some(Ok(label)) => {
                let label = if case.family.skip_unknown_labels {
                    labels::known_part(label, &case.contract.shape())
                } else {
                    Some(label)
                };
                let outcome = match (&label, &output) {
                    (Some(Label::List(wanted)), Value::Array(calls))
                        if !case.task.extras.functions.is_empty() =>
                    {
                        labels::compare_calls(wanted, calls, checks)
                    }
                    (Some(label), _) => labels::compare(label, &output, checks),
                    (None, _) => labels::Compared::default(),
                };
                judgement.fields = outcome.tally();
                judgement.add(outcome.findings);
            }
            Some(Err(error)) => judgement.could_not_check(Layer::Semantics, "expect", &error),
            None => {}
        }
        for check in checks {
            judgement.add(evidence::ungrounded(check, &output, case.task, tool_calls));
            judgement.add(evidence::invented(check, &output, case.task, tool_calls));
        }
        self.apply_rules(case, &output, tool_calls, judgement);
        judgement.output = Some(output);
    }

    fn apply_rules<'a>(
        &'a self,
        case: Case<'_>,
        output: &Value,
        tool_calls: &[ToolRecord],
        judgement: &mut Judgement<'a>,
    ) {
        let provide = variables(case, output, tool_calls);
        let mut bindings = Bindings::new(&provide);
        for rule in self.verifier.rules_of(&case.family.name) {
            if !judgement.applies(rule.layer) {
                continue;
            }
            let outcome = match rule
                .when
                .as_ref()
                .map_or(Ok(true), |when| self.expressions[when].test(&mut bindings))
            {
                Ok(false) => continue,
                Err(_) if judgement.breaks_schema => continue,
                Err(error) => Err(error),
                Ok(true) => {
                    judgement.rules_applied.push(&rule.name);
                    self.expressions[&rule.assert].test(&mut bindings)
                }
            };
            match outcome {
                Ok(true) => {}
                Ok(false) => {
                    let message = format!(
                        "`{}` does not hold: {}",
                        rule.name,
                        excerpt(rule.assert.trim(), 200)
                    );
                    judgement.add([Finding::new(Cause::Rule, &rule.path, message)
                        .in_layer(rule.layer)
                        .of_rule(&rule.name)]);
                }
                Err(error) => {
                    judgement.could_not_check(
                        rule.layer,
                        &rule.name,
                        &format!("the rule could not be evaluated: {error}"),
                    );
                }
            }
        }
    }
}

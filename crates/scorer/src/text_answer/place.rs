//! Under `answer_at`, the model is asked for one place of the output. Nothing that needs another
//! place may count for it or against it.

use std::collections::BTreeSet;

use repeval_core::{Judge, Layer, Rule, Task, pointer};
use serde_json::{Value, json};

use crate::evidence::needs_a_source;
use crate::{Case, Scorer};

/// What `label` says of the place `at`, in the objects that lead there. `None` if it says nothing.
pub fn label_within(label: &Value, at: &str) -> Option<Value> {
    narrowed(label, &Vec::from_iter(pointer::keys(at)))
}

fn narrowed(label: &Value, keys: &[String]) -> Option<Value> {
    let Some((key, below)) = keys.split_first() else {
        return Some(label.clone());
    };
    if let Some(Value::Array(options)) = label.get("$any") {
        // An option that says nothing of the place accepts anything, and then so does the whole.
        let options = options.iter().map(|option| narrowed(option, keys));
        return Some(json!({ "$any": options.collect::<Option<Vec<_>>>()? }));
    }
    if let Some(literal) = label.get("$literal") {
        return Some(json!({ "$literal": narrowed(literal, keys)? }));
    }
    Some(json!({ key: narrowed(label.get(key)?, below)? }))
}

impl Case<'_> {
    /// Whether the output can have something at `pattern`, in which `*` stands for any key.
    pub fn reaches(&self, pattern: &str) -> bool {
        let mut keys = pattern.split('/').zip(self.form.place().split('/'));
        keys.all(|(wanted, key)| wanted == "*" || wanted == key)
    }

    fn is_partial(&self) -> bool {
        !self.form.place().is_empty()
    }

    /// With only the label of the place that is asked for. `None` if the whole output is.
    pub(crate) fn narrowed_task(&self) -> Option<Task> {
        if !self.is_partial() {
            return None;
        }
        let mut task = self.task.clone();
        let expect = task.labels.expect.take();
        task.labels.expect = expect.and_then(|label| label_within(&label, self.form.place()));
        Some(task)
    }
}

impl Scorer {
    /// The verifier's judge, if it covers the family and a field that the output can have.
    pub fn judge_for(&self, case: Case<'_>) -> Option<&Judge> {
        let judge = self.verifier.judge_of(&case.family.name)?;
        let has_a_field = judge.fields().any(|field| case.reaches(field));
        has_a_field.then_some(judge)
    }

    /// Whether the output can have all that the expression reads of it.
    pub(crate) fn can_evaluate(&self, case: Case<'_>, source: &str) -> bool {
        if !case.is_partial() {
            return true;
        }
        let mut places = self.expressions[source].places.iter();
        places.all(|place| case.reaches(place))
    }

    pub(crate) fn can_apply(&self, case: Case<'_>, rule: &Rule) -> bool {
        let mut sources = rule.when.iter().chain([&rule.assert]);
        case.reaches(&rule.path) && sources.all(|source| self.can_evaluate(case, source))
    }

    /// The first branch that holds is the decision, so each of them must be testable.
    pub(crate) fn can_decide(&self, case: Case<'_>) -> bool {
        let mut branches = self.verifier.decisions_of(&case.family.name).iter();
        branches.all(|branch| self.can_evaluate(case, &branch.when))
    }

    /// Takes out the layers whose every check needs another place.
    pub(crate) fn narrow_layers(&self, case: Case<'_>, layers: &mut BTreeSet<Layer>) {
        if !case.is_partial() {
            return;
        }
        if !self.can_decide(case) {
            layers.remove(&Layer::Decision);
        }
        if !self.checks_semantics_of_place(case) {
            layers.remove(&Layer::Semantics);
        }
    }

    fn checks_semantics_of_place(&self, case: Case<'_>) -> bool {
        let family = &case.family.name;
        let mut checks = self.verifier.fields_of(family).iter();
        let checks_evidence =
            checks.any(|check| needs_a_source(check) && case.reaches(&check.pattern));
        let mut rules = self.verifier.rules_of(family);
        let mut commands = self.verifier.commands_of(family);
        case.task.labels.expect.is_some()
            || checks_evidence
            || rules.any(|rule| rule.layer == Layer::Semantics && self.can_apply(case, rule))
            || commands.any(|(_, command)| command.layer == Layer::Semantics)
    }
}

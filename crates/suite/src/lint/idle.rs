//! Finds the rules, commands, counts and tolerated causes of a verifier that are never applied.

use indexmap::IndexMap;
use repeval_core::{Cause, Decision, FieldCheck, Layer, pointer};

use super::coverage::{Coverage, FamilyCoverage, Section, Subject};
use crate::VerifierPlaces;
use crate::problems::Log;

pub(super) fn warn(coverage: &Coverage<'_>, places: &VerifierPlaces, log: &Log) {
    let lint = IdleLint {
        coverage,
        places,
        log,
    };
    for (family, seen) in &coverage.families {
        lint.warn_of_decisions(family, seen);
        lint.warn_of_layers(family, seen);
    }
    lint.warn_of_calls();
    lint.warn_of_tolerated();
    lint.warn_of_unused_defaults();
    lint.warn_of_text_settings();
    lint.warn_of_unlabelled();
    if coverage.subject == Subject::Tasks {
        lint.warn_of_replaced_sections();
    }
}

struct IdleLint<'a> {
    coverage: &'a Coverage<'a>,
    places: &'a VerifierPlaces,
    log: &'a Log,
}

impl IdleLint<'_> {
    fn warn_of_decisions(&self, family: &str, seen: &FamilyCoverage<'_>) {
        let branches = self.coverage.verifier.decisions_of(family);
        let part = self.coverage.part_of(family, Section::Decisions);
        if !branches.is_empty() && !seen.judges_decisions {
            let message =
                format!("no task of `{family}` names its `decision`, so that layer is not judged");
            let place = self.places.of(&part);
            self.log
                .warn_of("unjudged decisions", family, place, message);
        }
        for (index, branch) in branches.iter().enumerate() {
            if !branch.placeholders.is_empty() && !has_blanks(branch) {
                let message = format!(
                    "the `placeholders` of `{}` do nothing; list the fields that they would fill \
                     under `null` or `empty`",
                    branch.name
                );
                self.warn(&pointer::child(&part, index), message);
            }
        }
    }

    fn warn_of_layers(&self, family: &str, seen: &FamilyCoverage<'_>) {
        let verifier = self.coverage.verifier;
        for (index, rule) in verifier.rules.iter().enumerate() {
            let covers = rule.families.is_empty() || rule.families.iter().any(|it| it == family);
            if covers && !seen.judges(rule.layer) {
                let check = format!("rule `{}`", rule.name);
                self.warn_of_layer(&pointer::child("/rules", index), &check, rule.layer, family);
            }
        }
        for (index, entry) in verifier.commands_of(family) {
            if !seen.judges(entry.layer) {
                let check = format!("command {}", index + 1);
                let part = pointer::child("/commands", index);
                self.warn_of_layer(&part, &check, entry.layer, family);
            }
        }
    }

    /// `check` names a rule or a command whose `layer` is not judged for `family`.
    fn warn_of_layer(&self, part: &str, check: &str, layer: Layer, family: &str) {
        let has_branches = !self.coverage.verifier.decisions_of(family).is_empty();
        let remedy = match (self.coverage.subject, layer) {
            (Subject::Outputs, Layer::Protocol) => "these outputs come without tools; give it \
                another `layer`"
                .to_owned(),
            (Subject::Outputs, _) => {
                "there are no [[decisions]]; declare some, or give it another `layer`".to_owned()
            }
            (Subject::Tasks, Layer::Protocol) => {
                format!("`{family}` has no tools; give it another `layer`, or name its `families`")
            }
            (Subject::Tasks, _) if has_branches => format!(
                "no task of `{family}` names its `decision`; label some, give it another `layer`, \
                 or name its `families`"
            ),
            (Subject::Tasks, _) => format!(
                "`{family}` has no [[decisions]]; declare them and label the tasks, give it \
                 another `layer`, or name its `families`"
            ),
        };
        let message = format!("the {layer} {check} is not applied, since {remedy}");
        let kind = format!("the {check}");
        self.log
            .warn_of(&kind, family, self.places.of(part), message);
    }

    fn warn_of_calls(&self) {
        let mut counted_by_part = IndexMap::new();
        for (family, seen) in &self.coverage.families {
            let part = self.coverage.part_of(family, Section::Calls);
            for tool in self.coverage.verifier.calls_of(family).keys() {
                let counted: &mut IndexMap<_, bool> =
                    counted_by_part.entry(part.clone()).or_default();
                *counted.entry(tool).or_default() |= seen.tools.contains(tool);
            }
        }
        for (part, counted) in &counted_by_part {
            for (tool, _) in counted.iter().filter(|(_, is_counted)| !**is_counted) {
                let message = format!(
                    "the calls to `{tool}` are not counted, since no task that this covers is \
                     offered it to work with; list it under the family's `tools`, or take it out"
                );
                self.warn(&pointer::child(part, tool), message);
            }
        }
    }

    fn warn_of_tolerated(&self) {
        for cause in &self.coverage.verifier.tolerate {
            if let Some(lacking) = self.lacking_for(*cause) {
                let message = format!(
                    "`{cause}` cannot arise without {lacking}, so tolerating it does nothing; \
                     take it out"
                );
                self.warn("/tolerate", message);
            }
        }
    }

    /// What `cause` cannot arise without, if no family has that.
    fn lacking_for(&self, cause: Cause) -> Option<&'static str> {
        let coverage = self.coverage;
        let verifier = coverage.verifier;
        let unless = |is_there: bool, needed| (!is_there).then_some(needed);
        match cause {
            // Under `strict_tool`, these are also faults of the answer's own call.
            Cause::MissingCall | Cause::RepeatedCall => None,
            Cause::Rule => unless(
                !verifier.rules.is_empty() || !verifier.commands.is_empty(),
                "a rule or a command",
            ),
            Cause::WrongValue | Cause::MissingItem | Cause::ExtraItem => {
                unless(self.any_family(|seen| seen.has_labels), "labels")
            }
            Cause::KeyOrder => unless(verifier.key_order, "`key_order = true`"),
            Cause::Ungrounded => unless(
                self.any_field(|check| !check.grounded.is_empty()),
                "a field that is `grounded`",
            ),
            Cause::InventedEvidence => unless(
                self.any_field(|check| check.cites_documents),
                "a field that `cites`",
            ),
            Cause::PlaceholderValue => {
                let families = coverage.families.keys();
                let mut branches = families.flat_map(|family| verifier.decisions_of(family));
                unless(
                    branches.any(has_blanks),
                    "a decision with `null` or `empty`",
                )
            }
            Cause::Pattern => unless(coverage.mentions("pattern"), "a `pattern` in a schema"),
            Cause::Format => unless(coverage.mentions("format"), "a `format` in a schema"),
            Cause::EnumCase | Cause::EnumValue => unless(
                coverage.mentions("enum") || coverage.mentions("const"),
                "an `enum` in a schema",
            ),
            _ => match cause.layer()? {
                Layer::Decision => unless(
                    self.any_family(|seen| seen.judges_decisions),
                    "decisions to judge",
                ),
                Layer::Protocol => unless(self.any_family(|seen| seen.judges_protocol), "tools"),
                Layer::Structure | Layer::Semantics => None,
            },
        }
    }

    fn warn_of_text_settings(&self) {
        let verifier = self.coverage.verifier;
        let warn = |part: &str, key: &str| {
            let message = format!(
                "nothing that it covers is answered in text, so `{key}` does nothing; give a \
                 family answer = \"text\", or take it out"
            );
            self.warn(&pointer::child(part, key), message);
        };
        let has_text_answers = self.any_family(|seen| seen.has_text_answers);
        if !has_text_answers && !verifier.extract.is_empty() {
            warn("", "extract");
        }
        if !has_text_answers && verifier.decimal_comma {
            warn("", "decimal_comma");
        }
        for (family, seen) in &self.coverage.families {
            let own = verifier.families.get(family);
            if !seen.has_text_answers && own.is_some_and(|own| own.extract.is_some()) {
                warn(&pointer::child("/families", family), "extract");
            }
        }
    }

    fn warn_of_unused_defaults(&self) {
        // The parameters of a tool are not among the schemas that were seen.
        let may_have_defaults =
            || self.coverage.mentions("default") || self.any_family(|seen| seen.judges_protocol);
        if self.coverage.verifier.apply_defaults && !may_have_defaults() {
            let message =
                "no schema has a `default`, so `apply_defaults` does nothing; take it out";
            self.warn("/apply_defaults", message.to_owned());
        }
    }

    fn warn_of_unlabelled(&self) {
        let is_set = !self.coverage.verifier.unlabelled.is_ignored();
        if is_set && !self.any_family(|seen| seen.has_labels) {
            let message = "`unlabelled` does nothing, since no task has an `expect`; take it out";
            self.warn("/unlabelled", message.to_owned());
        }
    }

    /// A family's own section stands in place of the verifier's, and is not added to it.
    fn warn_of_replaced_sections(&self) {
        let verifier = self.coverage.verifier;
        self.warn_if_replaced(Section::Fields, verifier.fields.len());
        self.warn_if_replaced(Section::Decisions, verifier.decisions.len());
        self.warn_if_replaced(Section::Calls, verifier.calls.len());
    }

    fn warn_if_replaced(&self, section: Section, entries: usize) {
        let part = section.part();
        let mut families = self.coverage.families.keys();
        let is_used = families.any(|family| self.coverage.part_of(family, section) == part);
        if entries > 0 && !is_used {
            let name = part[1..].replace('/', ".");
            let message = format!(
                "every family has its own `{name}` in place of these, so they are never applied; \
                 repeat them there, or take them out"
            );
            self.warn(part, message);
        }
    }

    fn any_family(&self, has_it: impl Fn(&FamilyCoverage<'_>) -> bool) -> bool {
        self.coverage.families.values().any(has_it)
    }

    fn any_field(&self, has_it: impl Fn(&FieldCheck) -> bool) -> bool {
        let families = self.coverage.families.keys();
        families
            .flat_map(|family| self.coverage.verifier.fields_of(family))
            .any(has_it)
    }

    fn warn(&self, part: &str, message: String) {
        self.log.warn(self.places.of(part), message);
    }
}

/// Whether it has fields that must be null or empty.
pub(super) fn has_blanks(branch: &Decision) -> bool {
    !branch.null.is_empty() || !branch.empty.is_empty()
}

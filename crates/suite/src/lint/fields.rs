//! Finds the verifier's pointers that lead nowhere, or to values that their check cannot bear on.

use indexmap::IndexMap;
use repeval_core::{Compare, FieldCheck, Ground, Unlabelled, Verifier, pointer};
use repeval_scorer::Shape;
use serde_json::{Value, json};

use super::coverage::{Coverage, FamilyCoverage, Section, Subject, part_of};
use super::settings::{LabelSetting, names_items};
use crate::VerifierPlaces;
use crate::problems::{Log, Place};

/// A schema, and the family whose outputs it judges.
struct FamilySchema<'a> {
    family: &'a str,
    schema: &'a Value,
}

pub(super) fn warn(coverage: &Coverage<'_>, places: &VerifierPlaces, log: &Log) {
    let mut schemas = Vec::new();
    for (family, seen) in &coverage.families {
        schemas.extend(seen.schemas.values().map(|seen| FamilySchema {
            family,
            schema: &seen.schema.value,
        }));
    }
    warn_of_idle_pointers(coverage.verifier, &schemas, places, log);
    warn_of_confidence(coverage, places.of("/confidence"), log);
    warn_of_vote(coverage, places.of("/vote"), log);

    let mut checks_by_part = IndexMap::new();
    for (family, seen) in &coverage.families {
        let section = coverage.part_of(family, Section::Fields);
        for check in coverage.verifier.fields_of(family) {
            let part = pointer::child(&section, &check.pattern);
            let place = places.of(&part);
            let lint = checks_by_part.entry(part).or_insert_with(|| FieldLint {
                check,
                families: Vec::new(),
                place,
                log,
            });
            lint.families.push(seen);
        }
    }
    for lint in checks_by_part.values() {
        lint.warn(coverage.subject, coverage.verifier);
    }
}

/// A pointer that no schema has would switch a check off unnoticed.
fn warn_of_idle_pointers(
    verifier: &Verifier,
    schemas: &[FamilySchema<'_>],
    places: &VerifierPlaces,
    log: &Log,
) {
    let mut found_by_pointer = IndexMap::new();
    for each in schemas {
        for written in pointers_of(verifier, each.family) {
            let pattern = written.pattern;
            let is_found: &mut bool = found_by_pointer.entry(written).or_default();
            *is_found = *is_found || shape_at(each.schema, pattern).is_some();
        }
    }
    for (Written { part, pattern }, is_found) in found_by_pointer {
        if !is_found {
            let message = format!(
                "no schema has the field {pattern}, so the verifier's check of it does nothing; \
                 mend the pointer, with * for the items of a list"
            );
            log.warn(places.of(&part), message);
        }
    }
}

/// A pointer into outputs, and the part of the verifier that has it.
#[derive(PartialEq, Eq, Hash)]
struct Written<'a> {
    part: String,
    pattern: &'a str,
}

fn pointers_of<'a>(verifier: &'a Verifier, family: &str) -> Vec<Written<'a>> {
    let mut pointers = Vec::new();
    let mut add = |part: String, pattern: &'a str| pointers.push(Written { part, pattern });
    let fields = part_of(verifier, family, Section::Fields);
    for check in verifier.fields_of(family) {
        add(pointer::child(&fields, &check.pattern), &check.pattern);
    }
    let decisions = part_of(verifier, family, Section::Decisions);
    for (index, branch) in verifier.decisions_of(family).iter().enumerate() {
        for pattern in branch.null.iter().chain(&branch.empty) {
            add(pointer::child(&decisions, index), pattern);
        }
    }
    if let Some(confidence) = &verifier.confidence {
        add("/confidence".to_owned(), confidence);
    }
    if let Some(judge) = verifier.judge_of(family) {
        for pattern in judge.fields() {
            add("/judge".to_owned(), pattern);
        }
    }
    pointers
}

/// `None` where the schema has no such field.
pub(crate) fn shape_at<'a>(schema: &'a Value, pattern: &str) -> Option<Shape<'a>> {
    let mut shape = Shape::of(schema);
    for key in pointer::keys(pattern) {
        let may_be_object =
            shape.allows_kind_of(&json!({})) || shape.keyword("properties").is_some();
        let is_field = may_be_object && (key == "*" || !shape.lacks(&key));
        let is_item = names_items(&key) && shape.declares("array");
        if !is_field && !is_item {
            return None;
        }
        shape = shape.step(&key);
    }
    Some(shape)
}

/// What each schema of `families` that has the field says of it.
fn shapes_at<'a>(families: &[&'a FamilyCoverage<'_>], pattern: &str) -> Vec<Shape<'a>> {
    families
        .iter()
        .flat_map(|seen| seen.schemas.values())
        .filter_map(|seen| shape_at(&seen.schema.value, pattern))
        .collect()
}

fn warn_of_confidence(coverage: &Coverage<'_>, place: &Place, log: &Log) {
    let Some(field) = &coverage.verifier.confidence else {
        return;
    };
    let families: Vec<_> = coverage.families.values().collect();
    let shapes = shapes_at(&families, field);
    let answers_by_calls = |seen: &&FamilyCoverage<'_>| !seen.example.extras.functions.is_empty();
    let reason = if families.iter().all(answers_by_calls) {
        "tool calls state none; take it out"
    } else if pointer::keys(field).any(|key| key == "*") {
        "it must name one value; write it without *"
    } else if !shapes.is_empty() && !shapes.iter().any(|shape| shape.allows_kind_of(&json!(1))) {
        "no schema has a number there; point it at a number from 0 to 1"
    } else {
        return;
    };
    let message = format!("the `confidence` at {field} is never read, since {reason}");
    log.warn(place, message);
}

fn warn_of_vote(coverage: &Coverage<'_>, place: &Place, log: &Log) {
    let Some(field) = &coverage.verifier.vote else {
        return;
    };
    let reason = if pointer::keys(field).any(|key| key == "*") {
        "it must name one value; write it without *"
    } else if !coverage.has_label_to_vote_on {
        "no label has a value there; label one, or mend the pointer"
    } else {
        return;
    };
    log.warn(
        place,
        format!("there is no `vote` on {field}, since {reason}"),
    );
}

/// Holds one entry of `[fields]` against the families that it is for.
struct FieldLint<'a> {
    check: &'a FieldCheck,
    families: Vec<&'a FamilyCoverage<'a>>,
    place: &'a Place,
    log: &'a Log,
}

impl FieldLint<'_> {
    fn warn(&self, subject: Subject, verifier: &Verifier) {
        let check = self.check;
        let shapes = shapes_at(&self.families, &check.pattern);
        // A pointer that leads nowhere has a warning of its own.
        if shapes.is_empty() {
            return;
        }
        let compares = !LabelSetting::all_of(check).is_empty();
        if !compares && check.grounded.is_empty() && !check.cites_documents {
            self.warn_that("has no setting, so it does nothing; give it one, or take it out");
        }
        // There, `ignore` is how a field without a label is let through.
        let excuses_unlabelled =
            verifier.unlabelled == Unlabelled::Wrong && check.compare == Some(Compare::Ignore);
        if !excuses_unlabelled {
            for setting in LabelSetting::all_of(check) {
                self.warn_if_unneeded(&setting);
            }
        }
        if !check.grounded.is_empty() && !shapes.iter().any(may_be_spelled_out) {
            self.warn_that(
                "holds no text or number, so `grounded` has nothing to look for; take it out",
            );
        }
        // Outputs that come without their sources are not held to them, and `check` says so.
        if subject == Subject::Tasks {
            self.warn_of_missing_sources();
        }
        self.warn_of_missing_inputs();
    }

    fn warn_if_unneeded(&self, setting: &LabelSetting<'_>) {
        let mut families = self.families.iter();
        if !families.all(|seen| seen.unneeded.contains(setting)) {
            return;
        }
        let message = format!(
            "`{}` does nothing for {}, since no label has {} there; label one, or take it out",
            setting.name,
            setting.pattern,
            setting.needs.words()
        );
        let subject = format!("{} {}", setting.name, setting.pattern);
        self.log.warn_of(
            "settings that no label needs",
            &subject,
            self.place,
            message,
        );
    }

    fn warn_of_missing_sources(&self) {
        let has_tools = self.families.iter().any(|seen| !seen.tools.is_empty());
        let has_documents = self.families.iter().any(|seen| seen.has_documents);
        if self.check.grounded == [Ground::Tools] && !has_tools {
            self.warn_that(
                "is grounded in \"tools\", but no task is offered any, so every value there \
                 fails; ground it in \"input\"",
            );
        }
        if self.check.cites_documents && !(has_tools && has_documents) {
            self.warn_that(
                "`cites` documents, but no task can fetch any, so every citation fails; give the \
                 tasks `documents`, and the family a tool with kind = \"documents\"",
            );
        }
    }

    fn warn_of_missing_inputs(&self) {
        let examples = self.families.iter().map(|seen| &seen.example);
        for example in examples.filter(|example| !example.input.is_null()) {
            for ground in &self.check.grounded {
                if let Ground::Input(path) = ground
                    && example.input.pointer(path).is_none()
                {
                    let source = path.replace('/', ".");
                    let holder = match example.id.as_str() {
                        "" => "the first record".to_owned(),
                        id => format!("`{id}`"),
                    };
                    let message = format!(
                        "the verifier grounds a field in input{source}, which {holder} lacks; \
                         name a key of the input"
                    );
                    self.log.warn(self.place, message);
                }
            }
        }
    }

    fn warn_that(&self, fault: &str) {
        let message = format!("the field {} {fault}", self.check.pattern);
        self.log.warn(self.place, message);
    }
}

/// No source spells out a boolean or a null.
fn may_be_spelled_out(shape: &Shape<'_>) -> bool {
    let kinds = [json!(""), json!(1), json!([]), json!({})];
    kinds.iter().any(|kind| shape.allows_kind_of(kind))
}

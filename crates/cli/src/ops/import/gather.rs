//! Puts tasks together from the records that share an id, each of which may give any part.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::{Message, Untidiness, json};
use repeval_scorer::Contract;
use repeval_suite::{RecordedSchemas, RecordedTask};
use serde_json::Value;

use super::ImportError;
use super::findings::{Findings, Origin};
use super::intake::USUAL_NAME;
use super::spool::{Entry, Heading, Spool};

/// One task, with the records of its trials.
pub(super) struct Gathered {
    pub(super) family: String,
    pub(super) id: String,
    /// Without its schema.
    pub(super) parts: RecordedTask,
    /// For the members that have none of their own.
    pub(super) contract: Option<Arc<Contract>>,
    /// In the order of their repeats. There is at least one.
    pub(super) members: Vec<Member>,
}

pub(super) struct Member {
    pub(super) entry: Entry,
    pub(super) origin: Origin,
    pub(super) cell: usize,
    pub(super) contract: Option<Arc<Contract>>,
    pub(super) messages: Arc<[Message]>,
    /// Its repeat, where that is a number.
    rank: f64,
}

pub(super) struct Gatherer<'a> {
    pub(super) spool: &'a mut Spool,
    pub(super) findings: &'a mut Findings,
    pub(super) schemas: &'a mut RecordedSchemas,
    pub(super) has_tasks_file: bool,
}

/// A task whose records are being read.
#[derive(Default)]
struct Gathering {
    /// What the file of tasks says of it.
    described: Option<(Origin, RecordedTask)>,
    parts: RecordedTask,
    /// The first record that had a label.
    labelled_at: Option<Origin>,
    inputs_differ: bool,
    /// By cell and repeat.
    repeats: HashMap<(usize, String), Origin>,
    members: Vec<Member>,
}

impl Gatherer<'_> {
    /// `entries` are those of one id, which may name a task in each family.
    pub(super) fn gather(&mut self, entries: &[Entry]) -> Result<Vec<Gathered>, ImportError> {
        let mut id = String::new();
        let mut described = Vec::new();
        let mut by_family: IndexMap<String, Gathering> = IndexMap::new();
        for &entry in entries {
            let heading = self.spool.heading(entry)?;
            id.clone_from(&heading.id);
            let Some(cell) = heading.cell else {
                self.describe(heading, &mut described)?;
                continue;
            };
            let (family, description) = family_of(&heading, &described);
            let task = by_family.entry(family).or_insert_with(|| Gathering {
                described: description.map(|task| (task.origin, task.task.clone())),
                ..Gathering::default()
            });
            self.add(task, entry, cell, heading)?;
        }

        for task in &described {
            let is_met = |family| by_family.contains_key(family);
            if by_family.is_empty() || !task.family.as_ref().is_none_or(is_met) {
                self.findings
                    .note(Untidiness::TaskWithoutRecord, || id.clone());
            }
        }
        let tasks = by_family.into_iter();
        let tasks = tasks.filter_map(|(family, task)| self.finish(family, &id, task));
        Ok(tasks.collect())
    }

    fn describe(&mut self, task: Heading, described: &mut Vec<Heading>) -> Result<(), ImportError> {
        let Some(twin) = described.iter().find(|other| other.family == task.family) else {
            described.push(task);
            return Ok(());
        };
        let place = self.findings.place(twin.origin);
        let reason = format!("the task `{}` is at {place} too; keep one", task.id);
        self.findings.broken(task.origin, reason)
    }

    fn add(
        &mut self,
        task: &mut Gathering,
        entry: Entry,
        cell: usize,
        heading: Heading,
    ) -> Result<(), ImportError> {
        let origin = heading.origin;
        if let Some(reason) = self.conflict(task, cell, &heading) {
            return self.findings.broken(origin, reason);
        }
        let mut contract = None;
        if let Some(written) = &heading.task.schema {
            contract = self.compile(written, origin, &heading.id);
            if contract.is_none() {
                return Ok(());
            }
        }

        let rank = heading.repeat.as_ref().and_then(|text| text.parse().ok());
        if let Some(repeat) = heading.repeat {
            task.repeats.insert((cell, repeat), origin);
        }
        // Repeats mostly have the same messages, which are then held once.
        let messages = match task.members.last() {
            Some(last) if *last.messages == *heading.messages => last.messages.clone(),
            _ => heading.messages.into(),
        };
        task.members.push(Member {
            entry,
            origin,
            cell,
            contract,
            messages,
            rank: rank.unwrap_or(f64::INFINITY),
        });
        task.absorb(heading.task, origin);
        Ok(())
    }

    /// Why the record cannot be a trial of this task, if it cannot.
    fn conflict(&self, task: &Gathering, cell: usize, heading: &Heading) -> Option<String> {
        let id = &heading.id;
        if let Some(repeat) = &heading.repeat
            && let Some(twin) = task.repeats.get(&(cell, repeat.clone()))
        {
            let place = self.findings.place(*twin);
            return Some(format!(
                "{place} has the same model, condition, id `{id}` and repeat `{repeat}`; remove \
                 one, map the key that tells them apart, or count both with --map repeat="
            ));
        }

        let is_settled = task.described.as_ref().is_some_and(|(_, it)| has_label(it));
        let (known, given) = (&task.parts, &heading.task);
        let decisions = known.decision.as_ref().zip(given.decision.as_ref());
        let labels_differ = differ(&known.expect, &given.expect)
            || differ(&known.expect_calls, &given.expect_calls)
            || decisions.is_some_and(|(a, b)| a != b);
        if is_settled || !labels_differ {
            return None;
        }
        let place = self.findings.place(task.labelled_at?);
        Some(format!(
            "the task `{id}` has another label at {place}; give each task an `id` of its own, or \
             give the labels that hold with --tasks"
        ))
    }

    /// `None` if it does not compile, which is noted.
    fn compile(&mut self, written: &Value, origin: Origin, id: &str) -> Option<Arc<Contract>> {
        let compiled = self.schemas.get(written, self.findings.path(origin));
        let note = |reason| {
            let case = format!("{id} at {}: {reason}", self.findings.place(origin));
            self.findings.note(Untidiness::BrokenSchema, || case);
        };
        compiled.map_err(note).ok()
    }

    /// `None` if none of its records is left.
    fn finish(&mut self, family: String, id: &str, task: Gathering) -> Option<Gathered> {
        let mut members = task.members;
        let mut parts = task.parts;
        let mut contract = members.iter().find_map(|member| member.contract.clone());
        if task.inputs_differ {
            self.findings
                .note(Untidiness::InputsDiffer, || id.to_owned());
        }

        if let Some((origin, described)) = task.described {
            if let Some(written) = &described.schema {
                let compiled = self.schemas.get(written, self.findings.path(origin));
                if compiled.is_err() {
                    // Each record that would be judged by it is left out, and counted.
                    members.retain(|member| {
                        member.contract.is_some() || self.compile(written, origin, id).is_some()
                    });
                }
                contract = compiled.ok();
            }
            replace_parts(&mut parts, described);
        } else if self.has_tasks_file {
            self.findings
                .note(Untidiness::RecordWithoutTask, || id.to_owned());
        }

        members.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        (!members.is_empty()).then(|| Gathered {
            family,
            id: id.to_owned(),
            parts,
            contract,
            members,
        })
    }
}

/// The record's family, and the task that describes it. Either may leave the family to the other.
fn family_of<'a>(record: &Heading, described: &'a [Heading]) -> (String, Option<&'a Heading>) {
    let of_same_family = described.iter().find(|task| task.family == record.family);
    let description = of_same_family.or(match (&record.family, described) {
        (None, [only]) => Some(only),
        _ => described.iter().find(|task| task.family.is_none()),
    });
    let of_task = description.and_then(|task| task.family.as_deref());
    let family = record.family.as_deref().or(of_task).unwrap_or(USUAL_NAME);
    (family.to_owned(), description)
}

impl Gathering {
    /// Of two records that give the same part, the first holds.
    fn absorb(&mut self, given: RecordedTask, origin: Origin) {
        if has_label(&given) {
            self.labelled_at.get_or_insert(origin);
        }
        let known = &mut self.parts;
        self.inputs_differ |= differ(&known.input, &given.input);
        known.input = known.input.take().or(given.input);
        known.expect = known.expect.take().or(given.expect);
        known.expect_calls = known.expect_calls.take().or(given.expect_calls);
        known.decision = known.decision.take().or(given.decision);
        known.group = known.group.take().or(given.group);
        for (name, value) in given.tags {
            known.tags.entry(name).or_insert(value);
        }
    }
}

/// What the file of tasks says replaces what the records do.
fn replace_parts(parts: &mut RecordedTask, described: RecordedTask) {
    if has_label(&described) {
        parts.expect = described.expect;
        parts.expect_calls = described.expect_calls;
        parts.decision = described.decision;
    }
    parts.input = described.input.or(parts.input.take());
    parts.group = described.group.or(parts.group.take());
    parts.tags.extend(described.tags);
}

fn has_label(task: &RecordedTask) -> bool {
    task.expect.is_some() || task.expect_calls.is_some() || task.decision.is_some()
}

fn differ(a: &Option<Value>, b: &Option<Value>) -> bool {
    matches!((a, b), (Some(a), Some(b)) if !json::equal(a, b))
}

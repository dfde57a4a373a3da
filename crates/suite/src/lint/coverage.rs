//! What a verifier is given to judge, gathered one task at a time.

use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::{Family, FieldCheck, Function, Label, Layer, Schema, Task, Verifier, pointer};
use serde_json::{Value, json};

use super::defaults::NeededDefaults;
use super::settings::{LabelSetting, Needed};
use super::{fields, idle};
use crate::problems::Log;
use crate::{Problem, VerifierPlaces};

/// Every command that applies a verifier shows its tasks to one of these, and passes on its
/// warnings.
pub struct Coverage<'a> {
    pub(super) verifier: &'a Verifier,
    pub(super) subject: Subject,
    pub(super) families: IndexMap<String, FamilyCoverage<'a>>,
    pub(super) has_label_to_vote_on: bool,
    defaults: NeededDefaults,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The tasks of every family.
    Tasks,
    /// Outputs of one family that were made elsewhere. They state a decision even without a label.
    Outputs,
}

/// What some task of one family has.
pub(super) struct FamilyCoverage<'a> {
    /// The first task, which stands for all.
    pub(super) example: Task,
    /// Those of its outputs, by their hashes.
    pub(super) schemas: IndexMap<String, SeenSchema>,
    /// The family's tools, once a task is offered them to work with.
    pub(super) tools: Vec<String>,
    /// The settings of its `[fields]` that no label has needed so far.
    pub(super) unneeded: Vec<LabelSetting<'a>>,
    pub(super) has_labels: bool,
    pub(super) has_documents: bool,
    pub(super) has_text_answers: bool,
    pub(super) judges_decisions: bool,
    pub(super) judges_protocol: bool,
}

pub(super) struct SeenSchema {
    pub(super) schema: Arc<Schema>,
    has_defaults: bool,
}

impl<'a> Coverage<'a> {
    /// For the tasks of a suite or a run.
    pub fn of_tasks(verifier: &'a Verifier) -> Self {
        Self {
            verifier,
            subject: Subject::Tasks,
            families: IndexMap::new(),
            has_label_to_vote_on: false,
            defaults: NeededDefaults::default(),
        }
    }

    /// For outputs that were made elsewhere.
    pub fn of_outputs(verifier: &'a Verifier) -> Self {
        Self {
            subject: Subject::Outputs,
            ..Self::of_tasks(verifier)
        }
    }

    /// A task that has several schemas is added with each.
    pub fn add(&mut self, family: &Family, task: &Task, schema: &Arc<Schema>) {
        if !self.families.contains_key(&family.name) {
            let mut seen = FamilyCoverage::new(task, self.verifier.fields_of(&family.name));
            let has_decisions = !self.verifier.decisions_of(&family.name).is_empty();
            seen.judges_decisions = self.subject == Subject::Outputs && has_decisions;
            self.families.insert(family.name.clone(), seen);
        }
        let seen = &mut self.families[&family.name];
        seen.add_task(family, task);
        let functions = &task.extras.functions;
        let has_defaults = if functions.is_empty() {
            seen.add_schema(schema)
        } else {
            seen.add_schema(&schema_of_calls(functions))
        };

        let may_need_defaults = has_defaults && !self.verifier.apply_defaults;
        let vote = self
            .verifier
            .vote
            .as_ref()
            .filter(|_| !self.has_label_to_vote_on);
        if seen.unneeded.is_empty() && !may_need_defaults && vote.is_none() {
            return;
        }
        let Some(Ok(label)) = task.labels.expect.as_ref().map(Label::parse) else {
            return;
        };
        seen.unneeded.retain(|setting| !setting.bears_on(&label));
        if let Some(vote) = vote {
            self.has_label_to_vote_on = Needed::Anything.is_met_under(&label, vote);
        }
        if may_need_defaults {
            self.defaults.add(&label, &schema.value, functions);
        }
    }

    /// Of each part of the verifier that would do nothing, and of labels that need defaults.
    pub fn warnings(&self, places: &VerifierPlaces) -> Vec<Problem> {
        let log = Log::default();
        self.warn(places, &log);
        log.into_warnings().unwrap_or_default()
    }

    pub(crate) fn warn(&self, places: &VerifierPlaces, log: &Log) {
        if self.families.is_empty() {
            return;
        }
        idle::warn(self, places, log);
        fields::warn(self, places, log);
        // Whoever wrote `apply_defaults = false` has made the choice.
        if !places.has("/apply_defaults") {
            self.defaults.warn(places.of("/apply_defaults"), log);
        }
    }

    /// Whether some schema has a keyword of this name, or at least the word.
    pub(super) fn mentions(&self, keyword: &str) -> bool {
        let quoted = format!("\"{keyword}\"");
        self.families
            .values()
            .flat_map(|seen| seen.schemas.values())
            .any(|seen| seen.schema.text.contains(&quoted))
    }

    /// The part of the verifier's file from which `family` takes its `section`.
    pub(super) fn part_of(&self, family: &str, section: Section) -> String {
        part_of(self.verifier, family, section)
    }
}

/// What a family may have its own of.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Fields,
    Decisions,
    Calls,
}

impl Section {
    /// Its part at the top of the file.
    pub(super) fn part(self) -> &'static str {
        match self {
            Self::Fields => "/fields",
            Self::Decisions => "/decisions",
            Self::Calls => "/protocol/calls",
        }
    }
}

pub(super) fn part_of(verifier: &Verifier, family: &str, section: Section) -> String {
    let own = verifier.families.get(family);
    let has_its_own = own.is_some_and(|own| match section {
        Section::Fields => own.fields.is_some(),
        Section::Decisions => own.decisions.is_some(),
        Section::Calls => own.calls.is_some(),
    });
    if has_its_own {
        return pointer::child("/families", family) + section.part();
    }
    section.part().to_owned()
}

impl<'a> FamilyCoverage<'a> {
    fn new(example: &Task, checks: &'a [FieldCheck]) -> Self {
        Self {
            example: example.clone(),
            schemas: IndexMap::new(),
            tools: Vec::new(),
            unneeded: checks.iter().flat_map(LabelSetting::all_of).collect(),
            has_labels: false,
            has_documents: false,
            has_text_answers: false,
            judges_decisions: false,
            judges_protocol: false,
        }
    }

    /// Whether a rule or a command of this layer is ever applied.
    pub(super) fn judges(&self, layer: Layer) -> bool {
        match layer {
            Layer::Structure | Layer::Semantics => true,
            Layer::Decision => self.judges_decisions,
            Layer::Protocol => self.judges_protocol,
        }
    }

    fn add_task(&mut self, family: &Family, task: &Task) {
        let answers_by_calls = !task.extras.functions.is_empty();
        self.has_labels |= task.labels.expect.is_some();
        self.has_text_answers |= !family.text_answers.is_empty();
        self.has_documents |= !task.documents.is_empty();
        self.judges_decisions |= task.labels.decision.is_some();
        self.judges_protocol |=
            answers_by_calls || !family.tools.is_empty() || family.deliver.is_some();
        if self.tools.is_empty() && !task.tools_withheld && !answers_by_calls {
            self.tools.clone_from(&family.tools);
        }
    }

    /// Returns whether it may have defaults.
    fn add_schema(&mut self, schema: &Arc<Schema>) -> bool {
        if let Some(known) = self.schemas.get(&schema.hash) {
            return known.has_defaults;
        }
        let has_defaults = schema.text.contains("\"default\"");
        let seen = SeenSchema {
            schema: schema.clone(),
            has_defaults,
        };
        self.schemas.insert(schema.hash.clone(), seen);
        has_defaults
    }
}

/// What the verifier's pointers point into under `tool_calls`.
fn schema_of_calls(functions: &[Function]) -> Arc<Schema> {
    let parameters: Vec<&Value> = functions
        .iter()
        .map(|function| &function.spec.parameters)
        .collect();
    let call = json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "arguments": { "anyOf": parameters } },
    });
    Arc::new(Schema::new(json!({ "type": "array", "items": call })))
}

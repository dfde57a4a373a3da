//! Goes through every task once: checks it, and enters it in the plan.

use std::collections::HashMap;
use std::sync::Arc;

use repeval_core::identity::{Fingerprint, Tooling};
use repeval_core::{Experiment, Extras, Fixture, Schema, SkippedTask, Split, Task};
use repeval_scorer::{Contract, Scorer};

use super::service_calls::ServiceCalls;
use super::{LoadedTask, TaskLoader, checks, fixtures};
use crate::files::Files;
use crate::lint::{BranchLint, Coverage, LabelLint, SoundLabels};
use crate::manifest::families::FamilySource;
use crate::plan::Selection;
use crate::problems::Log;
use crate::records::Records;
use crate::schemas::{self, InvalidSchema};
use crate::subset::Candidate;

/// What a suite's tasks are checked against.
pub(crate) struct Scan<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) files: &'a Files,
    /// `None` when the verifier has a mistake.
    pub(crate) scorer: Option<&'a Scorer>,
    /// Also warn of choices that may well be deliberate.
    pub(crate) advise: bool,
    pub(crate) will_narrow: bool,
    pub(crate) log: &'a Log,
}

/// What the families add up to. A task's index counts through all of them.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) planned: Selection,
    pub(crate) dev: Selection,
    /// The schemas that those tasks have in place of their family's.
    pub(crate) own_schemas: Vec<OwnSchema>,
    pub(crate) skipped: Vec<SkippedTask>,
    pub(crate) fixtures: Vec<Fixture>,
}

pub(crate) struct OwnSchema {
    /// The index of the task's family.
    pub(crate) family: usize,
    /// The task's own index.
    pub(crate) task: usize,
    pub(crate) schema: Arc<Schema>,
}

impl Scan<'_> {
    pub(crate) fn run(&self, families: &[FamilySource], coverage: &mut Coverage<'_>) -> Found {
        let mut found = Found::default();
        let mut first_index = 0;
        for (family_index, source) in families.iter().enumerate() {
            let Some(records) = &source.tasks else {
                continue;
            };
            let mut family = FamilyScan::new(self, source, family_index);
            family.add_tasks(first_index, &mut found, coverage);
            family.add_fixtures(&mut found);
            family.check_whole(records);
            first_index += records.len();
        }
        found
    }
}

/// The scan of one family, with what its tasks have shown so far.
struct FamilyScan<'a> {
    suite: &'a Scan<'a>,
    source: &'a FamilySource,
    family_index: usize,
    contracts: Vec<&'a Contract>,
    tooling: Tooling,
    service_calls: ServiceCalls<'a>,

    index_by_id: HashMap<String, usize>,
    planned_count: usize,
    skipped_count: usize,
    first_task: Option<Task>,
    sound_labels: SoundLabels,
}

impl<'a> FamilyScan<'a> {
    fn new(suite: &'a Scan<'a>, source: &'a FamilySource, family_index: usize) -> Self {
        Self {
            suite,
            source,
            family_index,
            contracts: source.contracts(),
            tooling: Tooling::of(suite.experiment, &source.family),
            service_calls: ServiceCalls::of(suite.experiment),
            index_by_id: HashMap::new(),
            planned_count: 0,
            skipped_count: 0,
            first_task: None,
            sound_labels: SoundLabels::default(),
        }
    }

    /// `first_index` is the index that the family's first task has in the suite.
    fn add_tasks(&mut self, first_index: usize, found: &mut Found, coverage: &mut Coverage<'_>) {
        let loader = TaskLoader {
            source: self.source,
            conditions: &self.suite.experiment.conditions,
            files: self.suite.files,
            log: self.suite.log,
        };
        for position in 0..self.source.task_count() {
            if let Some(loaded) = loader.load(position) {
                self.add_task(loaded, first_index + position, found, coverage);
            }
        }
    }

    fn add_task(
        &mut self,
        loaded: LoadedTask,
        index: usize,
        found: &mut Found,
        coverage: &mut Coverage<'_>,
    ) {
        let log = self.suite.log;
        let own_contract = match compile_own_schemas(&loaded, log) {
            Ok(contract) => contract,
            Err(error) => {
                self.leave_out(loaded, &error, found);
                return;
            }
        };
        checks::check(&loaded, self.source, self.suite.experiment, log);
        self.service_calls.check(&loaded, log);
        self.check_labels(&loaded, own_contract.as_ref());

        let id = &loaded.task.id;
        let earlier = self.index_by_id.insert(id.clone(), index);
        if earlier.is_some() {
            let message = format!("the id `{id}` is used twice in this family; rename one");
            log.error(&loaded.place, message);
        }
        self.enter_in_plan(&loaded, index, found);
        for prompt in loaded.prompts.iter().flatten() {
            coverage.add(&self.source.family, &loaded.task, &prompt.setup.schema);
        }
        if self.first_task.is_none() {
            self.first_task = Some(loaded.task);
        }
    }

    /// For a task with a schema that does not compile.
    fn leave_out(&mut self, loaded: LoadedTask, error: &OwnSchemaError, found: &mut Found) {
        if !self.source.skips_invalid_schemas {
            let message =
                format!("{error}; mend it, or give the family skip_invalid_schemas = true");
            self.suite.log.error(&loaded.place, message);
            return;
        }
        self.skipped_count += 1;
        found.skipped.push(SkippedTask {
            family: loaded.task.family,
            id: loaded.task.id,
            reason: error.to_string(),
        });
    }

    fn check_labels(&mut self, loaded: &LoadedTask, own_contract: Option<&Contract>) {
        let lint = LabelLint {
            family: &self.source.family,
            contracts: &self.contracts,
            verifier: self.suite.scorer.map(Scorer::verifier),
            place: &loaded.place,
            log: self.suite.log,
        };
        match own_contract {
            Some(contract) => {
                let contracts = &[contract];
                LabelLint { contracts, ..lint }.check(&loaded.task);
            }
            None => self.sound_labels.check_unless_known(&lint, &loaded.task),
        }
    }

    fn enter_in_plan(&mut self, loaded: &LoadedTask, index: usize, found: &mut Found) {
        let selection = match loaded.task.split {
            Split::Dev => &mut found.dev,
            Split::Test => {
                self.planned_count += 1;
                &mut found.planned
            }
        };
        selection.indexes.push(index);
        if self.suite.will_narrow {
            selection.candidates.push(Candidate::of(&loaded.task));
        }
        let first_of_task = selection.fingerprints.len();
        for prompt in loaded.prompts.iter().flatten() {
            let fingerprint = Fingerprint::of(&self.tooling, &loaded.task, prompt);
            selection.fingerprints.push(fingerprint);
        }
        if self.suite.experiment.has_applications() {
            for place in first_of_task..selection.fingerprints.len() {
                let fingerprint = selection.fingerprints[place].with_input(&loaded.task);
                selection.fingerprints.push(fingerprint);
            }
        }
        if let Some(schema) = &loaded.own_schema {
            found.own_schemas.push(OwnSchema {
                family: self.family_index,
                task: index,
                schema: schema.clone(),
            });
        }
    }

    fn add_fixtures(&self, found: &mut Found) {
        if let Some(records) = &self.source.fixtures {
            let conditions = &self.suite.experiment.conditions;
            let fixtures = fixtures::read(records, &self.index_by_id, conditions, self.suite.log);
            found.fixtures.extend(fixtures);
        }
    }

    /// What can be checked only once every one of `records` has been seen.
    fn check_whole(&self, records: &Records) {
        self.check_has_tasks_to_run(records);
        let Some(example) = &self.first_task else {
            return;
        };
        self.check_prompts_differ(example);
        if let Some(scorer) = self.suite.scorer
            && self.suite.advise
        {
            self.advise_on_branches(scorer, example);
        }
    }

    fn check_has_tasks_to_run(&self, records: &Records) {
        // A task that was lost to a mistake may be one to run, and has its own message.
        let read_count = self.index_by_id.len() + self.skipped_count;
        let all_were_read = records.is_whole && read_count == records.len();
        if self.planned_count > 0 || !all_were_read {
            return;
        }
        let remedy = if records.is_table() {
            "add a row"
        } else {
            "add a line such as {\"id\": \"t1\", \"input\": {\"text\": \"…\"}}"
        };
        let message = format!("the file has no tasks to run: {remedy}");
        self.suite.log.error(records.place(), message);
    }

    fn check_prompts_differ(&self, example: &Task) {
        // Tasks may also differ by their extras, or by schemas of their own.
        if self.index_by_id.len() < 2 || example.extras != Extras::default() {
            return;
        }
        for form in self.source.forms.iter().flatten() {
            let uses_input = form.templates().any(|template| template.uses_input);
            if let Some(prompt) = &form.prompt
                && form.contract.is_some()
                && !uses_input
                && !self.suite.experiment.has_only_applications()
            {
                self.suite.log.warn(
                    &prompt.place,
                    "no template of the family uses `input`, so every task sends the same words",
                );
            }
        }
    }

    fn advise_on_branches(&self, scorer: &Scorer, example: &Task) {
        let lint = BranchLint {
            scorer,
            family: &self.source.family,
            example,
            place: &self.source.place,
            log: self.suite.log,
        };
        for contract in &self.contracts {
            lint.warn_of_unforced_branches(contract);
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum OwnSchemaError {
    #[error("the tool `{name}`: {reason}")]
    Parameters { name: String, reason: InvalidSchema },
    #[error(transparent)]
    Output(#[from] InvalidSchema),
}

/// Compiles the parameters of the task's functions, and then its own schema, if it has one.
fn compile_own_schemas(loaded: &LoadedTask, log: &Log) -> Result<Option<Contract>, OwnSchemaError> {
    for function in &loaded.task.extras.functions {
        let parameters = Arc::new(Schema::new(function.spec.parameters.clone()));
        if let Err(reason) = schemas::compile(&parameters, &loaded.place, log) {
            let name = function.spec.name.clone();
            return Err(OwnSchemaError::Parameters { name, reason });
        }
    }
    let Some(schema) = &loaded.own_schema else {
        return Ok(None);
    };
    let contract = if loaded.task.extras.functions.is_empty() {
        schemas::compile(schema, &loaded.place, log)?
    } else {
        // It only stands in for the functions' parameters, and is meant to accept anything.
        schemas::compile(schema, &loaded.place, &Log::default())?
    };
    Ok(Some(contract))
}

//! Reads each of a family's tasks once: checks it, and enters it in the plan.

use std::collections::HashMap;
use std::sync::Arc;

use repeval_core::{Experiment, Fixture, Schema, SkippedTask, Split, Task};
use repeval_scorer::{Case, Contract, Scorer};

use crate::families::FamilySource;
use crate::files::Files;
use crate::plan::{self, Selection};
use crate::problem::Log;
use crate::records::Records;
use crate::tasks::{self, Loaded};
use crate::{fixtures, lint, schemas, task_checks};

/// What the families add up to. A task's index counts through all of them.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) planned: Selection,
    pub(crate) dev: Selection,
    /// The schemas that those tasks have of their own, each with its family's index.
    pub(crate) own_schemas: Vec<(usize, Arc<Schema>)>,
    pub(crate) skipped: Vec<SkippedTask>,
    pub(crate) fixtures: Vec<Fixture>,
}

pub(crate) struct Reader<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) files: &'a Files,
    /// `None` when the verifier has a mistake.
    pub(crate) scorer: Option<&'a Scorer>,
    pub(crate) advise: bool,
    pub(crate) log: &'a Log,
}

/// What one family's tasks have shown so far.
#[derive(Default)]
struct Seen {
    /// Each task's index, by its id.
    ids: HashMap<String, usize>,
    planned: usize,
    skipped: usize,
    names_decisions: bool,
    first: Option<Task>,
    sound_labels: lint::SoundLabels,
}

impl Reader<'_> {
    pub(crate) fn read(&self, families: &[FamilySource]) -> Found {
        let (mut found, mut first_index) = (Found::default(), 0);
        for (number, family) in families.iter().enumerate() {
            let Some(records) = &family.tasks else {
                continue;
            };
            let seen = self.read_tasks(
                family,
                number,
                first_index..first_index + records.len(),
                &mut found,
            );
            first_index += records.len();
            if let Some(records) = &family.fixtures {
                found.fixtures.extend(fixtures::read(
                    records,
                    &seen.ids,
                    &self.experiment.conditions,
                    self.log,
                ));
            }
            self.check_family(family, records, &seen);
        }
        found
    }

    fn read_tasks(
        &self,
        family: &FamilySource,
        number: usize,
        indexes: std::ops::Range<usize>,
        found: &mut Found,
    ) -> Seen {
        let Self {
            experiment,
            files,
            log,
            ..
        } = *self;
        let (tooling, contracts, mut seen) = (
            plan::tooling(experiment, &family.family),
            family.contracts(),
            Seen::default(),
        );
        for (record, index) in indexes.enumerate() {
            let Some(loaded) = tasks::load(family, record, &experiment.conditions, files, log)
            else {
                continue;
            };
            let own = match compile_own(&loaded, log) {
                Ok(own) => own,
                Err(reason) if family.skips_invalid_schemas => {
                    found.skipped.push(SkippedTask {
                        family: loaded.task.family,
                        id: loaded.task.id,
                        reason,
                    });
                    seen.skipped += 1;
                    continue;
                }
                Err(reason) => {
                    log.error(
                        &loaded.place,
                        format!(
                            "{reason}; mend it, or give the family skip_invalid_schemas = true"
                        ),
                    );
                    continue;
                }
            };
            task_checks::check(&loaded, family, experiment, log);
            let Loaded {
                task,
                place,
                prompts,
                own_schema,
            } = loaded;
            let lint = |contracts: &[&Contract]| {
                lint::labels(
                    &family.family,
                    &task,
                    contracts,
                    self.scorer.map(Scorer::verifier),
                    &place,
                    log,
                )
            };
            match &own {
                Some(own) => lint(&[own]),
                None => seen
                    .sound_labels
                    .unless_known(&task.labels, log, || lint(&contracts)),
            }
            if seen.ids.insert(task.id.clone(), index).is_some() {
                log.error(
                    &place,
                    format!(
                        "the id `{}` is used twice in this family; rename one",
                        task.id
                    ),
                );
            }
            if task.split == Split::Dev
                || experiment
                    .task_limit
                    .is_none_or(|limit| seen.planned < limit)
            {
                let selection = if task.split == Split::Dev {
                    &mut found.dev
                } else {
                    &mut found.planned
                };
                seen.planned += usize::from(task.split == Split::Test);
                selection.indexes.push(index);
                selection.fingerprints.extend(
                    prompts
                        .iter()
                        .flatten()
                        .map(|prompt| plan::fingerprint(&tooling, &task, prompt)),
                );
                found
                    .own_schemas
                    .extend(own_schema.map(|schema| (number, schema)));
            }
            seen.names_decisions |= task.labels.decision.is_some();
            seen.first.get_or_insert(task);
        }
        seen
    }

    fn check_family(&self, family: &FamilySource, records: &Records, seen: &Seen) {
        let log = self.log;
        if seen.planned == 0 && records.is_whole && seen.ids.len() + seen.skipped == records.len() {
            let line = "add a line such as {\"id\": \"t1\", \"input\": {\"text\": \"…\"}}";
            let wanted = if records.label_columns.is_some() {
                "add a row"
            } else {
                line
            };
            log.error(
                records.place(),
                format!("the file has no tasks to run: {wanted}"),
            );
        }
        let Some(task) = &seen.first else { return };
        for form in family.forms.iter().flatten().filter(|_| seen.ids.len() > 1) {
            let has_more_than_words = task.extras != Default::default() || form.contract.is_none();
            if !has_more_than_words && !form.templates().any(|template| template.uses_input) {
                log.warn(
                    &form.prompt.place,
                    "no template of the family uses `input`, so every task sends the same words",
                );
            }
        }
        let Some(scorer) = self.scorer else { return };
        lint::family(
            scorer,
            &family.family,
            task,
            seen.names_decisions,
            &family.place,
            log,
        );
        for contract in family.contracts().into_iter().filter(|_| self.advise) {
            lint::unforced_branches(
                scorer,
                Case {
                    family: &family.family,
                    task,
                    contract,
                },
                &family.place,
                log,
            );
        }
    }
}

/// The task's own schema, if it has one, once that and its functions' parameters are known to compile.
fn compile_own(loaded: &Loaded, log: &Log) -> Result<Option<Contract>, String> {
    for function in &loaded.task.extras.functions {
        let parameters = Schema::new(function.spec.parameters.clone()).into();
        schemas::compile(&parameters, &loaded.place, log)
            .map_err(|reason| format!("the tool `{}`: {reason}", function.spec.name))?;
    }
    loaded
        .own_schema
        .as_ref()
        .map(|schema| schemas::compile(schema, &loaded.place, log))
        .transpose()
}

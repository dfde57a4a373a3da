//! A suite, loaded and checked from its manifest to its last task.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{
    Experiment, Fixture, Hasher, Limits, Model, PlannedTrial, Prompt, Schema, SkippedTask, Split, Task, Verifier,
};
use repeval_scorer::{Case, Contract, Scorer};

use crate::families::FamilySource;
use crate::files::{Files, Source};
use crate::manifest::{self, Manifest};
use crate::plan::{self, MAX_TRIALS, Selection};
use crate::problem::{Log, Place};
use crate::tasks::{self, Loaded};
use crate::toml_items::Document;
use crate::{Contents, Problem, Problems, fixtures, lint, models, schemas, task_checks};

const MANIFEST: &str = "suite.toml";
/// A large family often has few distinct labels, and each needs checking only once.
const REMEMBERED_LABELS: usize = 32;

/// The flags that change the plan, or what may be read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub models: Vec<String>,
    pub repeats: Option<u32>,
    /// The first so many tasks of each family.
    pub limit: Option<usize>,
    pub allow_outside_files: bool,
    /// Also warn of choices that may well be deliberate.
    pub advise: bool,
}

pub struct Suite {
    pub experiment: Experiment,
    pub verifier: Verifier,
    pub fixtures: Vec<Fixture>,
    pub warnings: Vec<Problem>,
    files: Files,
    families: Vec<FamilySource>,
    /// The tasks to run, and the dev tasks, as indexes that count through all families.
    planned: Selection,
    dev: Selection,
    /// The schemas that those tasks have of their own, each with its family's index.
    own_schemas: Vec<(usize, Arc<Schema>)>,
}

/// Only a suite's models, chosen as by `--model`, and its limits.
pub fn load_models(path: &Path, chosen: &[String]) -> Result<(Vec<Model>, Limits), Problems> {
    let (log, options) = (Log::default(), Options { models: chosen.to_vec(), ..Options::default() });
    let read = |(files, source): (Files, Source)| {
        let document = Document::parse(&source, &log)?;
        let root = document.root(&manifest::KEYS)?;
        Some((models::read(&root, &files, &options), manifest::limits(&root)))
    };
    let found = open(path, &options, &log).and_then(read);
    log.finish(found).map(|(found, _)| found)
}

/// `path` is a manifest, or a folder that holds `suite.toml`.
fn open(path: &Path, options: &Options, log: &Log) -> Option<(Files, Source)> {
    let path: PathBuf = if path.is_dir() { path.join(MANIFEST) } else { path.to_owned() };
    let (files, name) = Files::beside(&path, options.allow_outside_files);
    let missing =
        || format!("there is no such suite; give a folder with a {MANIFEST}, or write one with `repeval init`");
    let source = log.check(&files.place(&name), if path.exists() { files.source(&name) } else { Err(missing()) })?;
    Some((files, source))
}

impl Suite {
    /// `path` is a manifest, or a folder that holds `suite.toml`.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Problems> {
        let log = Log::default();
        let suite = Self::read(path, options, &log);
        log.finish(suite).map(|(suite, warnings)| Self { warnings, ..suite })
    }

    fn read(path: &Path, options: &Options, log: &Log) -> Option<Self> {
        let (files, source) = open(path, options, log)?;
        let place = source.place.clone();
        let document = Document::parse(&source, log)?;
        let Manifest { experiment, families, verifier } =
            manifest::read(&document.root(&manifest::KEYS)?, &files, options);
        let scorer = verifier.clone().and_then(|verifier| log.check(&place, Scorer::new(verifier)));
        let mut suite = Self {
            experiment,
            verifier: verifier.unwrap_or_default(),
            fixtures: Vec::new(),
            warnings: Vec::new(),
            files,
            families,
            planned: Selection::default(),
            dev: Selection::default(),
            own_schemas: Vec::new(),
        };
        let mut first_index = 0;
        for family in 0..suite.families.len() {
            suite.read_family(family, first_index, scorer.as_ref(), options.advise, log);
            first_index += suite.families[family].tasks.as_ref().map_or(0, |tasks| tasks.len());
        }
        suite.check_whole(&place, log);
        Some(suite)
    }

    fn read_family(&mut self, number: usize, first_index: usize, scorer: Option<&Scorer>, advise: bool, log: &Log) {
        let (family, experiment, mut skipped) = (&self.families[number], &self.experiment, Vec::new());
        let (tooling, mut sound_labels) = (plan::tooling(experiment, &family.family), Vec::new());
        let Some(records) = &family.tasks else { return };
        let contracts = distinct_contracts(family);
        let (mut ids, mut example, mut taken, mut names_decisions) = (HashMap::new(), None, 0, false);
        for index in 0..records.len() {
            let Some(loaded) = tasks::load(family, index, &experiment.conditions, &self.files, log) else { continue };
            let own = match compile_own(&loaded, log) {
                Ok(own) => own,
                Err(reason) if family.skips_invalid_schemas => {
                    skipped.push(SkippedTask { family: loaded.task.family, id: loaded.task.id, reason });
                    continue;
                }
                Err(reason) => {
                    log.error(
                        &loaded.place,
                        format!("{reason}; mend it, or give the family skip_invalid_schemas = true"),
                    );
                    continue;
                }
            };
            task_checks::check(&loaded, family, experiment, log);
            let Loaded { task, place, prompts, own_schema } = loaded;
            let own = Vec::from_iter(&own);
            let lint =
                |contracts| lint::labels(&family.family, &task, contracts, scorer.map(Scorer::verifier), &place, log);
            if !own.is_empty() {
                lint(&own);
            } else if !sound_labels.contains(&task.labels)
                && log.is_silent_on(|| lint(&contracts))
                && sound_labels.len() < REMEMBERED_LABELS
            {
                sound_labels.push(task.labels.clone());
            }
            if ids.insert(task.id.clone(), first_index + index).is_some() {
                log.error(&place, format!("the id `{}` is used twice in this family; rename one", task.id));
            }
            if task.split == Split::Dev || experiment.task_limit.is_none_or(|limit| taken < limit) {
                let selection = if task.split == Split::Dev { &mut self.dev } else { &mut self.planned };
                taken += usize::from(task.split == Split::Test);
                selection.indexes.push(first_index + index);
                selection
                    .fingerprints
                    .extend(prompts.iter().flatten().map(|prompt| plan::fingerprint(&tooling, &task, prompt)));
                self.own_schemas.extend(own_schema.map(|schema| (number, schema)));
            }
            names_decisions |= task.labels.decision.is_some();
            example.get_or_insert(task);
        }
        if taken == 0 && records.is_whole && ids.len() + skipped.len() == records.len() {
            let line = "add a line such as {\"id\": \"t1\", \"input\": {\"text\": \"…\"}}";
            let wanted = if records.label_columns.is_some() { "add a row" } else { line };
            log.error(records.place(), format!("the file has no tasks to run: {wanted}"));
        }
        if let Some(records) = &family.fixtures {
            self.fixtures.extend(fixtures::read(records, &ids, &experiment.conditions, log));
        }
        for form in family.forms.iter().flatten().filter(|_| ids.len() > 1) {
            let has_more_than_words = example.as_ref().is_some_and(|task: &Task| task.extras != Default::default())
                || form.contract.is_none();
            if !has_more_than_words && !form.templates().any(|template| template.uses_input) {
                log.warn(
                    &form.prompt.place,
                    "no template of the family uses `input`, so every task sends the same words",
                );
            }
        }
        if let Some((scorer, task)) = scorer.zip(example.as_ref()) {
            lint::family(scorer, &family.family, task, names_decisions, &family.place, log);
            for contract in contracts.into_iter().filter(|_| advise) {
                lint::unforced_branches(scorer, Case { family: &family.family, task, contract }, &family.place, log);
            }
        }
        self.experiment.skipped_tasks.extend(skipped);
    }

    fn check_whole(&self, place: &Place, log: &Log) {
        let schemas =
            |family: &'_ FamilySource| -> Vec<_> { distinct_contracts(family).into_iter().cloned().collect() };
        let contracts: Vec<_> =
            self.families.iter().map(|family| (family.family.name.as_str(), schemas(family))).collect();
        let schemas = contracts
            .iter()
            .flat_map(|(name, contracts)| contracts.iter().map(|contract| (*name, &contract.schema().value)));
        let own = self
            .own_schemas
            .iter()
            .map(|(family, schema)| (self.families[*family].family.name.as_str(), &schema.value));
        lint::verifier_pointers(&self.verifier, &schemas.chain(own).collect::<Vec<_>>(), place, log);
        if self.experiment.preflight && self.dev.indexes.is_empty() {
            log.error(place, "`preflight` needs tasks to try: give some \"split\": \"dev\"");
        }
        if self.trial_count() > MAX_TRIALS {
            let message =
                format!("the plan has {} trials, and a run holds {MAX_TRIALS}; lower `repeats`", self.trial_count());
            log.error(place, message);
        }
    }

    /// The folder that the suite's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.files.folder()
    }

    pub fn files(&self) -> Contents {
        self.files.contents()
    }

    /// Covers every file, and the flags that change the plan.
    pub fn hash(&self) -> String {
        let mut experiment = Experiment { limits: Limits::default(), ..self.experiment.clone() };
        experiment.models.iter_mut().for_each(|model| model.revision = None);
        let files = self.files();
        files.iter().fold(Hasher::default().json(&experiment), |hasher, (file, _)| hasher.json(file)).hex()
    }

    /// The indexes of the tasks that are run.
    pub fn planned_tasks(&self) -> &[usize] {
        &self.planned.indexes
    }

    pub fn dev_tasks(&self) -> &[usize] {
        &self.dev.indexes
    }

    /// Each schema that a cell judges by, with the families that use it.
    pub fn schemas_of(&self, cell: usize) -> Vec<(Arc<Schema>, Vec<&str>)> {
        let of_family = |(index, family): (usize, &FamilySource)| {
            Some((
                index,
                family.forms[self.experiment.cells[cell].condition].as_ref()?.contract.as_ref()?.schema().clone(),
            ))
        };
        let mut schemas = indexmap::IndexMap::new();
        for (family, schema) in
            self.families.iter().enumerate().filter_map(of_family).chain(self.own_schemas.iter().cloned())
        {
            let (name, (_, names)) = (
                self.families[family].family.name.as_str(),
                schemas.entry(schema.hash.clone()).or_insert((schema, Vec::new())),
            );
            names.extend((!names.contains(&name)).then_some(name));
        }
        schemas.into_values().collect()
    }

    pub fn trial_count(&self) -> u64 {
        (self.planned.indexes.len() as u64 * self.experiment.cells.len() as u64)
            .saturating_mul(self.experiment.repeats.into())
    }

    /// A task, with its prompt under each condition.
    pub fn task(&self, mut index: usize) -> (Task, Vec<Prompt>) {
        let family = self.families.iter().find(|family| {
            let count = family.tasks.as_ref().map_or(0, |tasks| tasks.len());
            index.checked_sub(count).map(|rest| index = rest).is_none()
        });
        let loaded = family
            .and_then(|family| tasks::load(family, index, &self.experiment.conditions, &self.files, &Log::default()));
        loaded
            .and_then(|loaded| Some((loaded.task, loaded.prompts?)))
            .expect("every task was read once without a mistake")
    }

    /// In the order of running, the preflight first.
    pub fn trials(&self) -> impl Iterator<Item = PlannedTrial> {
        let experiment = &self.experiment;
        plan::trials(experiment, &self.verifier, &self.dev, experiment.preflight.into()).chain(plan::trials(
            experiment,
            &self.verifier,
            &self.planned,
            experiment.repeats,
        ))
    }
}

fn distinct_contracts(family: &FamilySource) -> Vec<&Arc<Contract>> {
    let mut contracts: Vec<&Arc<Contract>> = Vec::new();
    for contract in family.forms.iter().flatten().filter_map(|form| form.contract.as_ref()) {
        if contracts.iter().all(|known| known.schema().hash != contract.schema().hash) {
            contracts.push(contract);
        }
    }
    contracts
}

/// The task's own schema, if it has one, once that and its functions' parameters are known to compile.
fn compile_own(loaded: &Loaded, log: &Log) -> Result<Option<Arc<Contract>>, String> {
    for function in &loaded.task.extras.functions {
        let parameters = Schema::new(function.spec.parameters.clone()).into();
        schemas::compile(&parameters, &loaded.place, log)
            .map_err(|reason| format!("the tool `{}`: {reason}", function.spec.name))?;
    }
    loaded.own_schema.as_ref().map(|schema| schemas::compile(schema, &loaded.place, log).map(Arc::new)).transpose()
}

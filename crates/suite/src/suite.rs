//! A suite, loaded and checked from its manifest to its last task.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{
    Cluster, Experiment, Fixture, Hasher, Limits, OutputMode, PlannedTrial, Prompt, Provider, Split, Task, Verifier,
};
use repeval_scorer::{Case, Contract, Scorer};

use crate::families::FamilySource;
use crate::files::Files;
use crate::manifest::{self, Manifest};
use crate::plan::{self, Fingerprint, MAX_TRIALS};
use crate::problem::{Log, Place};
use crate::tasks::{self, Loaded};
use crate::toml_items::Document;
use crate::{Contents, Problem, Problems, fixtures, lint};

const MANIFEST: &str = "suite.toml";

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
    planned: Vec<usize>,
    dev: Vec<usize>,
    fingerprints: Vec<Fingerprint>,
}

impl Suite {
    /// `path` is a manifest, or a folder that holds `suite.toml`.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Problems> {
        let path: PathBuf = if path.is_dir() { path.join(MANIFEST) } else { path.to_owned() };
        let log = Log::default();
        let suite = Self::read(&path, options, &log);
        log.finish(suite).map(|(suite, warnings)| Self { warnings, ..suite })
    }

    fn read(path: &Path, options: &Options, log: &Log) -> Option<Self> {
        let (files, name) = Files::beside(path, options.allow_outside_files);
        let place = files.place(&name);
        if !path.exists() {
            log.error(
                &place,
                format!("there is no such suite; give a folder with a {MANIFEST}, or write one with `repeval init`"),
            );
            return None;
        }
        let source = log.check(&place, files.source(&name))?;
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
            planned: Vec::new(),
            dev: Vec::new(),
            fingerprints: Vec::new(),
        };
        let mut first_index = 0;
        for family in 0..suite.families.len() {
            suite.read_family(family, first_index, scorer.as_ref(), options.advise, log);
            first_index += suite.families[family].tasks.as_ref().map_or(0, |tasks| tasks.len());
        }
        suite.check_whole(&place, log);
        Some(suite)
    }

    fn read_family(&mut self, family: usize, first_index: usize, scorer: Option<&Scorer>, advise: bool, log: &Log) {
        let (family, experiment) = (&self.families[family], &self.experiment);
        let Some(records) = &family.tasks else { return };
        let contracts = distinct_contracts(family);
        let (mut ids, mut example, mut taken, mut names_decisions) = (HashMap::new(), None, 0, false);
        for index in 0..records.len() {
            let Some(loaded) = tasks::load(family, index, &experiment.conditions, &self.files, log) else { continue };
            check_task(&loaded, family, experiment, log);
            let Loaded { task, place, prompts } = loaded;
            lint::labels(&task, &contracts, scorer.map(Scorer::verifier), &place, log);
            if ids.insert(task.id.clone(), first_index + index).is_some() {
                log.error(&place, format!("the id `{}` is used twice in this family; rename one", task.id));
            }
            if task.split == Split::Dev {
                self.dev.push(first_index + index);
            } else if experiment.task_limit.is_none_or(|limit| taken < limit) {
                taken += 1;
                self.planned.push(first_index + index);
                self.fingerprints.extend(prompts.iter().flatten().map(|prompt| plan::fingerprint(&task, prompt)));
            }
            names_decisions |= task.labels.decision.is_some();
            example.get_or_insert(task);
        }
        if taken == 0 && ids.len() == records.len() {
            let wanted = "add a line such as {\"id\": \"t1\", \"input\": {\"text\": \"…\"}}";
            log.error(records.place(), format!("the file has no tasks to run: {wanted}"));
        }
        if let Some(records) = &family.fixtures {
            self.fixtures.extend(fixtures::read(records, &ids, &experiment.conditions, log));
        }
        for form in family.forms.iter().flatten().filter(|_| ids.len() > 1) {
            if !form.prompt.uses_input && !form.preamble.iter().any(|(_, template)| template.uses_input) {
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
    }

    fn check_whole(&self, place: &Place, log: &Log) {
        let schemas =
            |family: &'_ FamilySource| -> Vec<_> { distinct_contracts(family).into_iter().cloned().collect() };
        let contracts: Vec<_> =
            self.families.iter().map(|family| (family.family.name.as_str(), schemas(family))).collect();
        let schemas = contracts
            .iter()
            .flat_map(|(name, contracts)| contracts.iter().map(|contract| (*name, &contract.schema().value)));
        lint::verifier_pointers(&self.verifier, &schemas.collect::<Vec<_>>(), place, log);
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
        &self.planned
    }

    pub fn dev_tasks(&self) -> &[usize] {
        &self.dev
    }

    pub fn trial_count(&self) -> u64 {
        (self.planned.len() as u64 * self.experiment.cells.len() as u64).saturating_mul(self.experiment.repeats.into())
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

    /// In the order of running.
    pub fn trials(&self) -> impl Iterator<Item = PlannedTrial> {
        plan::trials(&self.experiment, &self.planned, &self.fingerprints)
    }
}

fn distinct_contracts(family: &FamilySource) -> Vec<&Arc<Contract>> {
    let mut contracts: Vec<&Arc<Contract>> = Vec::new();
    for form in family.forms.iter().flatten() {
        if contracts.iter().all(|known| known.schema().hash != form.contract.schema().hash) {
            contracts.push(&form.contract);
        }
    }
    contracts
}

fn check_task(loaded: &Loaded, family: &FamilySource, experiment: &Experiment, log: &Log) {
    let Loaded { task, place, prompts } = loaded;
    if let Cluster::Tag(tag) = &experiment.cluster
        && task.split == Split::Test
        && !task.tags.contains_key(tag)
    {
        log.error(place, format!("the suite clusters by the tag `{tag}`, which this task lacks; add it under `tags`"));
    }
    if !task.documents.is_empty() && !family.serves_documents {
        log.warn(place, "the task has `documents`, but its family has no tool with kind = \"documents\" to serve them");
    }
    let Some(prompts) = prompts else { return };
    for cell in &experiment.cells {
        let condition = &experiment.conditions[cell.condition];
        let demands_word = matches!(
            experiment.models[cell.model].provider,
            Provider::Openai | Provider::OpenaiResponses | Provider::Azure
        );
        let says_json =
            || prompts[cell.condition].messages().any(|message| message.joined_text().to_lowercase().contains("json"));
        if condition.output == OutputMode::JsonObject && demands_word && !says_json() {
            log.warn(
                &family.place,
                format!(
                    "OpenAI refuses `json_object` unless the prompt has the word JSON, and under `{}` it does not",
                    condition.name
                ),
            );
        }
    }
}

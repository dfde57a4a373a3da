//! A suite, loaded and checked from its manifest to its last task.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{
    Experiment, Fixture, Hasher, Limits, Model, PlannedTrial, Prompt, Schema, Task, Verifier,
};
use repeval_scorer::Scorer;

use crate::families::FamilySource;
use crate::files::{Files, Source};
use crate::manifest::{self, Manifest};
use crate::plan::{self, MAX_TRIALS, Selection};
use crate::problem::{Log, Place};
use crate::reading::{Found, Reader};
use crate::tasks::{self};
use crate::toml_items::Document;
use crate::{Contents, Problem, Problems, lint, models};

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
    planned: Selection,
    dev: Selection,
    /// The schemas that those tasks have of their own, each with its family's index.
    own_schemas: Vec<(usize, Arc<Schema>)>,
}

/// Only a suite's models, chosen as by `--model`, and its limits.
pub fn load_models(path: &Path, chosen: &[String]) -> Result<(Vec<Model>, Limits), Problems> {
    let (log, options) = (
        Log::default(),
        Options {
            models: chosen.to_vec(),
            ..Options::default()
        },
    );
    let read = |(files, source): (Files, Source)| {
        let document = Document::parse(&source, &log)?;
        let root = document.root(&manifest::KEYS)?;
        Some((
            models::read(&root, &files, &options),
            manifest::limits(&root),
        ))
    };
    let found = open(path, &options, &log).and_then(read);
    log.finish(found).map(|(found, _)| found)
}

/// `path` is a manifest, or a folder that holds `suite.toml`.
fn open(path: &Path, options: &Options, log: &Log) -> Option<(Files, Source)> {
    let path: PathBuf = if path.is_dir() {
        path.join(MANIFEST)
    } else {
        path.to_owned()
    };
    let (files, name) = Files::beside(&path, options.allow_outside_files);
    let missing = || {
        format!(
            "there is no such suite; give a folder with a {MANIFEST}, or write one with `repeval init`"
        )
    };
    let source = log.check(
        &files.place(&name),
        if path.exists() {
            files.source(&name)
        } else {
            Err(missing())
        },
    )?;
    Some((files, source))
}

impl Suite {
    /// `path` is a manifest, or a folder that holds `suite.toml`.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Problems> {
        let log = Log::default();
        let suite = Self::read(path, options, &log);
        log.finish(suite)
            .map(|(suite, warnings)| Self { warnings, ..suite })
    }

    fn read(path: &Path, options: &Options, log: &Log) -> Option<Self> {
        let (files, source) = open(path, options, log)?;
        let place = source.place.clone();
        let document = Document::parse(&source, log)?;
        let Manifest {
            experiment,
            families,
            verifier,
        } = manifest::read(&document.root(&manifest::KEYS)?, &files, options);
        let scorer = verifier
            .clone()
            .and_then(|verifier| log.check(&place, Scorer::new(verifier)));
        let reader = Reader {
            experiment: &experiment,
            files: &files,
            scorer: scorer.as_ref(),
            advise: options.advise,
            log,
        };
        let Found {
            planned,
            dev,
            own_schemas,
            skipped,
            fixtures,
        } = reader.read(&families);
        let suite = Self {
            experiment: Experiment {
                skipped_tasks: skipped,
                ..experiment
            },
            verifier: verifier.unwrap_or_default(),
            warnings: Vec::new(),
            fixtures,
            files,
            families,
            planned,
            dev,
            own_schemas,
        };
        suite.check_whole(&place, log);
        Some(suite)
    }

    fn check_whole(&self, place: &Place, log: &Log) {
        let schemas = self.families.iter().flat_map(|source| {
            source
                .contracts()
                .into_iter()
                .map(|contract| (source.family.name.as_str(), &contract.schema().value))
        });
        let own = self
            .own_schemas
            .iter()
            .map(|(family, schema)| (self.families[*family].family.name.as_str(), &schema.value));
        lint::verifier_pointers(
            &self.verifier,
            &schemas.chain(own).collect::<Vec<_>>(),
            place,
            log,
        );
        if self.experiment.preflight && self.dev.indexes.is_empty() {
            log.error(
                place,
                "`preflight` needs tasks to try: give some \"split\": \"dev\"",
            );
        }
        if self.trial_count() > MAX_TRIALS {
            let message = format!(
                "the plan has {} trials, and a run holds {MAX_TRIALS}; lower `repeats`",
                self.trial_count()
            );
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
        let mut experiment = Experiment {
            limits: Limits::default(),
            ..self.experiment.clone()
        };
        experiment
            .models
            .iter_mut()
            .for_each(|model| model.revision = None);
        let files = self.files();
        files
            .iter()
            .fold(Hasher::default().json(&experiment), |hasher, (file, _)| {
                hasher.json(file)
            })
            .hex()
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
                family.forms[self.experiment.cells[cell].condition]
                    .as_ref()?
                    .contract
                    .as_ref()?
                    .schema()
                    .clone(),
            ))
        };
        let mut schemas = indexmap::IndexMap::new();
        for (family, schema) in self
            .families
            .iter()
            .enumerate()
            .filter_map(of_family)
            .chain(self.own_schemas.iter().cloned())
        {
            let (name, (_, names)) = (
                self.families[family].family.name.as_str(),
                schemas
                    .entry(schema.hash.clone())
                    .or_insert((schema, Vec::new())),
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
        let loaded = family.and_then(|family| {
            tasks::load(
                family,
                index,
                &self.experiment.conditions,
                &self.files,
                &Log::default(),
            )
        });
        loaded
            .and_then(|loaded| Some((loaded.task, loaded.prompts?)))
            .expect("every task was read once without a mistake")
    }

    /// In the order of running, the preflight first.
    pub fn trials(&self) -> impl Iterator<Item = PlannedTrial> {
        let experiment = &self.experiment;
        plan::trials(
            experiment,
            &self.verifier,
            &self.dev,
            experiment.preflight.into(),
        )
        .chain(plan::trials(
            experiment,
            &self.verifier,
            &self.planned,
            experiment.repeats,
        ))
    }
}

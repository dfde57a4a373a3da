//! A suite, loaded and checked from its manifest to its last task.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::{
    Experiment, Fixture, Limits, Model, PlannedTrial, Prompt, SamplingChanges, Schema, Task,
    Verifier, identity,
};
use repeval_scorer::Scorer;

use crate::files::{Files, Reach, Source, paths};
use crate::lint::Coverage;
use crate::manifest::families::FamilySource;
use crate::manifest::model_choice::chosen_models;
use crate::manifest::{self, Manifest};
use crate::plan::{self, Selection};
use crate::problems::{Log, Place};
use crate::tasks::TaskLoader;
use crate::tasks::scan::{OwnSchema, Scan};
use crate::toml_items::{Document, Item, Table};
use crate::{Contents, Problem, Problems, verifier};

const MANIFEST: &str = "suite.toml";

/// The flags that change the plan, or what may be read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// As given to `--model`. Without any, all of the manifest's are run.
    pub models: Vec<String>,
    pub repeats: Option<u32>,
    /// In place of the suite's and each model's settings.
    pub sampling: SamplingChanges,
    /// The first so many tasks of each family, which a [`Narrowing`](crate::Narrowing) takes.
    pub limit: Option<usize>,
    /// Keep what a `Narrowing` needs to know of each task.
    pub will_narrow: bool,
    pub allow_outside_files: bool,
    /// The folder that a run's copy of the suite was written to. Its files may lie anywhere in it.
    pub unpacked_in: Option<PathBuf>,
    /// Also warn of choices that may well be deliberate.
    pub advise: bool,
}

/// A suite without a mistake. A task's index counts through all of its families.
pub struct Suite {
    pub experiment: Experiment,
    pub verifier: Verifier,
    pub fixtures: Vec<Fixture>,
    pub warnings: Vec<Problem>,
    files: Files,
    families: Vec<FamilySource>,
    /// The tasks to run.
    pub(crate) planned: Selection,
    /// The tasks that a preflight tries.
    pub(crate) dev: Selection,
    /// The schemas that those tasks have in place of their family's.
    pub(crate) own_schemas: Vec<OwnSchema>,
}

/// A schema, and the names of the families that use it.
pub struct SchemaUse<'a> {
    pub schema: Arc<Schema>,
    pub families: Vec<&'a str>,
}

pub struct RenderedTask {
    pub task: Task,
    /// One for each condition.
    pub prompts: Vec<Prompt>,
}

/// The part of a suite that is enough to call its models.
pub struct SuiteModels {
    pub models: Vec<Model>,
    pub limits: Limits,
}

/// Only a suite's models, chosen as by `--model`, and its limits.
pub fn load_models(path: &Path, chosen: &[String]) -> Result<SuiteModels, Problems> {
    load_part(path, |root, files| {
        let models = chosen_models(root, files, chosen);
        let limits = manifest::read_limits(root);
        Some(SuiteModels { models, limits })
    })
}

/// Only a suite's name, which its runs are known by.
pub fn load_name(path: &Path) -> Result<String, Problems> {
    load_part(path, |root, _| root.require("name").and_then(Item::text))
}

/// Only the names under a suite's `[models]`.
pub fn load_model_names(path: &Path) -> Result<Vec<String>, Problems> {
    load_part(path, |root, _| {
        let models = root.entries("models");
        Some(models.iter().map(|item| item.name.to_owned()).collect())
    })
}

/// What `read` takes from the manifest's top table.
fn load_part<T>(
    path: &Path,
    read: impl FnOnce(&Table<'_>, &Files) -> Option<T>,
) -> Result<T, Problems> {
    let log = Log::default();
    let part = open(path, Reach::OwnFolder, &log).and_then(|Opened { files, source }| {
        let document = Document::parse(&source, &log)?;
        let root = document.root(manifest::KEYS)?;
        read(&root, &files)
    });
    Ok(log.finish(part)?.value)
}

impl Suite {
    /// `path` is a manifest, or a folder that holds `suite.toml`.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Problems> {
        let log = Log::default();
        let suite = Self::read(path, options, &log);
        let loaded = log.finish(suite)?;
        Ok(Self {
            warnings: loaded.warnings,
            ..loaded.value
        })
    }

    /// The folder that the suite's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.files.folder()
    }

    /// Every file that the suite was read from.
    pub fn files(&self) -> Contents {
        self.files.contents()
    }

    /// Covers every file, and the flags that change the plan.
    pub fn hash(&self) -> String {
        let files = self.files();
        identity::suite_hash(&self.experiment, files.iter().map(|(file, _)| file))
    }

    /// The indexes of the tasks that are run.
    pub fn planned_tasks(&self) -> &[usize] {
        &self.planned.indexes
    }

    /// The indexes of the tasks that a preflight tries.
    pub fn dev_tasks(&self) -> &[usize] {
        &self.dev.indexes
    }

    /// Each schema that a cell judges by, with the families that use it.
    pub fn schemas_of(&self, cell: usize) -> Vec<SchemaUse<'_>> {
        let condition = self.experiment.cells[cell].condition;
        let unused = self.families_left_out();
        let families = self.families.iter();
        let in_use = families.filter(|source| !unused.contains(source.name()));
        let of_families = in_use.filter_map(|source| {
            let contract = source.contract(condition)?;
            Some((source.name(), contract.schema()))
        });
        let of_tasks = self
            .own_schemas
            .iter()
            .map(|own| (self.families[own.family].name(), &own.schema));

        let mut by_hash = IndexMap::new();
        for (family, schema) in of_families.chain(of_tasks) {
            let used = by_hash.entry(&schema.hash).or_insert_with(|| SchemaUse {
                schema: schema.clone(),
                families: Vec::new(),
            });
            if !used.families.contains(&family) {
                used.families.push(family);
            }
        }
        by_hash.into_values().collect()
    }

    /// Without the preflight's.
    pub fn trial_count(&self) -> u64 {
        let tasks = self.planned.indexes.len() as u64;
        let cells = self.experiment.cells.len() as u64;
        (tasks * cells).saturating_mul(self.experiment.repeats.into())
    }

    /// A task, with its prompt under each condition.
    pub fn task(&self, index: usize) -> RenderedTask {
        self.load_task(index)
            .expect("every task was read once without a mistake")
    }

    /// In the order of running, the preflight first.
    pub fn trials(&self) -> impl Iterator<Item = PlannedTrial> {
        let Self {
            experiment,
            verifier,
            ..
        } = self;
        let preflight_repeats = if experiment.preflight { 1 } else { 0 };
        let preflight = plan::trials(experiment, verifier, &self.dev, preflight_repeats);
        let planned = plan::trials(experiment, verifier, &self.planned, experiment.repeats);
        preflight.chain(planned)
    }

    /// Those of which a subset has no task.
    fn families_left_out(&self) -> BTreeSet<&str> {
        if self.experiment.subset.is_none() {
            return BTreeSet::new();
        }
        let mut names: BTreeSet<&str> = self.families.iter().map(FamilySource::name).collect();
        for task in self.planned.candidates.iter().chain(&self.dev.candidates) {
            names.remove(task.family.as_str());
        }
        names
    }

    fn load_task(&self, mut index: usize) -> Option<RenderedTask> {
        for source in &self.families {
            if index >= source.task_count() {
                index -= source.task_count();
                continue;
            }
            let loader = TaskLoader {
                source,
                conditions: &self.experiment.conditions,
                files: &self.files,
                // Its warnings were given when the suite was loaded.
                log: &Log::default(),
            };
            let loaded = loader.load(index)?;
            return Some(RenderedTask {
                task: loaded.task,
                prompts: loaded.prompts?,
            });
        }
        None
    }

    /// The suite as far as it can be read. It is sound only if `log` has no error.
    fn read(path: &Path, options: &Options, log: &Log) -> Option<Self> {
        let reach = if options.allow_outside_files {
            Reach::Anywhere
        } else {
            Reach::OwnFolder
        };
        let Opened { files, source } = open(path, reach, log)?;
        let files = files.unpacked_in(options.unpacked_in.clone());
        let document = Document::parse(&source, log)?;
        let root = document.root(manifest::KEYS)?;
        let Manifest {
            mut experiment,
            families,
        } = manifest::read(&root, &files, options);
        let placed = verifier::of_suite(&root, &source.place, &files, &experiment);
        let verifier = placed.as_ref().map(|placed| &placed.verifier);
        let scorer = verifier
            .cloned()
            .and_then(|verifier| log.check(&source.place, Scorer::new(verifier)));

        let scan = Scan {
            experiment: &experiment,
            files: &files,
            scorer: scorer.as_ref(),
            advise: options.advise,
            will_narrow: options.will_narrow,
            log,
        };
        let verifier = verifier.cloned().unwrap_or_default();
        let mut coverage = Coverage::of_tasks(&verifier);
        let found = scan.run(&families, &mut coverage);
        if let Some(placed) = &placed {
            coverage.warn(&placed.places, log);
        }
        experiment.skipped_tasks = found.skipped;

        let suite = Self {
            experiment,
            verifier,
            fixtures: found.fixtures,
            warnings: Vec::new(),
            files,
            families,
            planned: found.planned,
            dev: found.dev,
            own_schemas: found.own_schemas,
        };
        suite.check_whole(options, &source.place, log);
        Some(suite)
    }

    /// What can be checked only once every family has been read.
    fn check_whole(&self, options: &Options, manifest: &Place, log: &Log) {
        if self.experiment.preflight && self.dev.indexes.is_empty() {
            let message = "`preflight` needs tasks to try: give some \"split\": \"dev\"";
            log.error(manifest, message);
        }
        if !options.will_narrow {
            log.check(manifest, plan::check_size(self.trial_count()));
        }
    }
}

/// A suite's folder, and the text of its manifest.
struct Opened {
    files: Files,
    source: Source,
}

/// `path` is a manifest, or a folder that holds `suite.toml`.
fn open(path: &Path, reach: Reach, log: &Log) -> Option<Opened> {
    let path = if path.is_dir() {
        path.join(MANIFEST)
    } else {
        path.to_owned()
    };
    let files = Files::beside(&path, reach);
    let name = paths::file_name(&path);
    let place = files.place(&name);
    if !path.exists() {
        let message = format!(
            "there is no such suite; give a folder with a {MANIFEST}, or write one with \
             `repeval init`"
        );
        log.error(&place, message);
        return None;
    }
    let source = log.check(&place, files.source(&name))?;
    Some(Opened { files, source })
}

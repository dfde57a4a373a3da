//! `import`: makes a run of replies that were made elsewhere, without a call.
//!
//! A task's records may lie anywhere in the files, and together need not fit in memory. So `intake`
//! reads them all into a `spool` on disk. `gather` then takes them back one task at a time, and
//! `trials` judges and stores them.

mod findings;
mod gather;
mod intake;
mod reading;
mod reply;
mod spool;
mod trials;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::identity::import_hash;
use repeval_core::{Basis, Blank, Experiment, Verifier};
use repeval_report::{Gates, Report};
use repeval_runner::Verifying;
use repeval_scorer::Contract;
use repeval_storage::{ImportDraft, Lock, NewScoring, RunFile};
use repeval_suite::{Contents, Coverage, LoadedVerifier, Mapping, VerifierPlaces};

use self::intake::Intake;
use self::trials::Importer;
use super::launch::{ClosingReport, check_gates_fit, closing_report};
use crate::event::Note;
use crate::suite::{files_in, load_contract};
use crate::{Error, Events, runs};

/// A report holds figures for each task in each cell, and so would take more memory than the import.
const MOST_TASKS_TO_SUM_UP: u64 = 250_000;

#[derive(Default)]
pub struct ImportOptions {
    pub files: Vec<PathBuf>,
    pub mappings: Vec<Mapping>,
    /// Tasks by id, whose parts replace those of the records.
    pub tasks: Option<PathBuf>,
    /// What an empty cell of labels means, where `tasks` is a table.
    pub blank: Blank,
    /// For the records and tasks that have none of their own.
    pub schema: Option<PathBuf>,
    pub verifier: Option<PathBuf>,
    /// Which of a log's scorers or filters stands behind `success`.
    pub scorer: Option<String>,
    /// Each replaces that of every record.
    pub model: Option<String>,
    pub condition: Option<String>,
    pub family: Option<String>,
    /// Stands where a suite's name does.
    pub name: Option<String>,
    pub skip_broken: bool,
    pub allow_commands: bool,
    /// The run file to create, in place of one under `runs/`.
    pub out: Option<PathBuf>,
    pub gates: Gates,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    File(#[from] repeval_suite::ImportFileError),
    #[error("{place}: {reason}\n       To leave such records out, pass --skip-broken.")]
    Broken { place: String, reason: String },
    #[error("--map {0} and --map {1} contradict each other; keep one")]
    MappingsContradict(String, String),
    #[error("{} is given twice, and its records would count as repeats; name it once", .0.display())]
    FileTwice(PathBuf),
    #[error("{} has no records", .0.display())]
    NoRecords(PathBuf),
    #[error(
        "no record has the id of a task in --tasks, so none could be judged by it. The records \
         have ids such as `{of_record}`{of_tasks}; say where a record has its id, as in --map \
         id=PATH"
    )]
    NoTaskMet { of_record: String, of_tasks: String },
    #[error("every record was left out. The first: {0}")]
    NothingLeft(String),
    #[error(
        "the records have over {most} {what}; check that this key is what you take it for, or \
         leave it out with --map KEY="
    )]
    TooMany { most: usize, what: &'static str },
    #[error("cannot keep the records in a temporary file beside the run: {0}")]
    Spool(#[from] io::Error),
    #[error("{} was imported, so it has no call to make; `repeval report` shows it", .0.display())]
    CannotResume(PathBuf),
}

pub fn import(options: &ImportOptions, events: &Events) -> Result<ClosingReport, Error> {
    check_options(options)?;
    let contract = match &options.schema {
        Some(path) => Some(Arc::new(load_contract(path, events)?)),
        None => None,
    };
    // A mistake in it should not wait for the records.
    load_verifier(options, None)?;

    let lock = runs::claim(options.out.as_deref(), &name_of(options), None)?;
    let intake = Intake::read(options, contract.as_deref(), lock.run())?;
    let sheet = &intake.seen.sheet;
    if !sheet.columns.is_empty() {
        events.note(Note::TaskColumns(sheet.clone().into()));
    }
    let (run, tasks_in_cells) = store(options, intake, contract, &lock, events)?;
    drop(lock);

    events.note(Note::Imported {
        run: run.path().to_owned(),
        trials: run.counts()?.total(),
    });
    if tasks_in_cells > MOST_TASKS_TO_SUM_UP && options.gates.all.is_empty() {
        return Ok(ClosingReport {
            run: run.path().to_owned(),
            summary: Report::heading(&run, &runs::find_scoring(&run, None)?)?,
            gates: Vec::new(),
        });
    }
    check_gates_fit(&options.gates, &run)?;
    closing_report(&run, &options.gates)
}

fn check_options(options: &ImportOptions) -> Result<(), Error> {
    for (index, mapping) in options.mappings.iter().enumerate() {
        let mut earlier = options.mappings[..index].iter();
        if let Some(twin) = earlier.find(|other| other.contradicts(mapping)) {
            return Err(
                ImportError::MappingsContradict(twin.to_string(), mapping.to_string()).into(),
            );
        }
    }
    for (index, file) in options.files.iter().enumerate() {
        let mut earlier = options.files[..index].iter();
        if earlier.any(|other| runs::is_same_file(other, file)) {
            return Err(ImportError::FileTwice(file.clone()).into());
        }
    }
    runs::check_unused(options.out.as_deref())
}

/// The tasks name an import better than one model's replies do.
fn name_of(options: &ImportOptions) -> String {
    if let Some(name) = &options.name {
        return name.clone();
    }
    let file = options.tasks.iter().chain(&options.files).next();
    let stem = file.and_then(|file| file.file_stem()).unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

/// With an `experiment`, the families that the verifier names must exist there.
fn load_verifier(
    options: &ImportOptions,
    experiment: Option<&Experiment>,
) -> Result<LoadedVerifier, Error> {
    let Some(path) = &options.verifier else {
        return Ok(LoadedVerifier {
            verifier: Verifier::default(),
            files: Contents::new(),
            places: VerifierPlaces::all_at(Path::new("the default verifier")),
            warnings: Vec::new(),
        });
    };
    Ok(repeval_suite::load_verifier(path, experiment)?)
}

/// Also returns the number of tasks, each counted in every cell that has it.
fn store(
    options: &ImportOptions,
    intake: Intake,
    contract: Option<Arc<Contract>>,
    lock: &Lock,
    events: &Events,
) -> Result<(RunFile, u64), Error> {
    let outline = intake.outline(name_of(options));
    let loaded = load_verifier(options, Some(&outline))?;
    events.warn_of(&loaded.warnings);
    let verifier = &loaded.verifier;
    let files = files_in(&loaded.files);
    let verifying = Verifying::new(verifier.clone(), &files, options.allow_commands)?;
    let mut coverage = options
        .verifier
        .as_ref()
        .map(|_| Coverage::of_tasks(verifier));

    let mut reading: Vec<String> = options.mappings.iter().map(Mapping::to_string).collect();
    reading.extend(contract.iter().map(|one| one.schema().hash.clone()));
    reading.extend(options.scorer.clone());
    reading.extend((0..outline.cells.len()).map(|cell| outline.cell_name(cell)));

    let mut importer = Importer::new(&outline, intake, contract, &verifying)?;
    let draft = ImportDraft::fill(lock, &outline, |feed| {
        importer.add_all(feed, coverage.as_mut())
    })?;
    let tasks_in_cells = importer.tasks_in_cells();
    let (experiment, import) = importer.finish()?;
    if let Some(coverage) = coverage {
        events.warn_of(&coverage.warnings(&loaded.places));
    }

    let hash = import_hash(&import, &reading);
    let experiment = Experiment {
        import: Some(import),
        ..experiment
    };
    let scoring = NewScoring {
        name: &verifier.name,
        verifier,
        basis: &Basis::default(),
        files: &loaded.files,
        scorer_version: repeval_scorer::VERSION,
    };
    Ok((draft.publish(&experiment, &hash, scoring)?, tasks_in_cells))
}

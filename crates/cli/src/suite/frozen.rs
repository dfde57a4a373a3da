//! Writes a run's copy of its suite into a folder, and reads it from there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use repeval_core::{FrozenFile, ImportedFile, Model, SamplingChanges, Setting, sha256};
use repeval_storage::RunFile;
use repeval_suite::{Options, Problems, Suite, load_model_names, load_name};

const USUAL_MANIFEST: &str = "suite.toml";
/// The name of each level that makes room for the files above a suite's own folder.
const LEVEL: &str = "suite";
/// Where the files go that a suite names by an absolute path.
const ABSOLUTE: &str = "absolute";

#[derive(Debug, thiserror::Error)]
pub enum UnpackError {
    #[error(
        "the run was imported, so it has no suite to write; to make it again, import the same \
         files: {}",
        .0.iter().map(name_and_hash).collect::<Vec<_>>().join(", ")
    )]
    Imported(Vec<ImportedFile>),
    #[error("{} is not empty, so nothing was written; name a new folder", .0.display())]
    NotEmpty(PathBuf),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("the run has a file `{0}`, which no suite can have, so it was not made by repeval")]
    ForeignPath(String),
    #[error(
        "the run's copy of `{0}` does not have its hash; `repeval verify` says what else differs"
    )]
    Altered(String),
    #[error("none of the run's files is the manifest of the suite `{0}`")]
    NoManifest(String),
    #[error("the suite's files do not load as they are: {0}")]
    Unsound(Problems),
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),
}

/// The files of a run's suite, on disk.
pub(crate) struct FrozenSuite<'a> {
    run: &'a RunFile,
    root: &'a Path,
    /// That of the manifest. It lies below `root` if the suite has files above its own folder.
    pub(crate) folder: PathBuf,
    pub(crate) files: Vec<FrozenFile>,
}

pub(crate) struct LoadedSuite {
    /// With the run's models, and ready to be narrowed.
    pub(crate) suite: Suite,
    /// What names it: its folder, or a manifest of an unusual name.
    pub(crate) path: PathBuf,
    /// What `--model` must say. It is empty if the run has just the manifest's own models.
    pub(crate) models: Vec<String>,
    /// What `--temperature` and `--max-output-tokens` must say.
    pub(crate) sampling: SamplingChanges,
}

impl<'a> FrozenSuite<'a> {
    /// Writes only below `root`, which must be empty, and only once all files are known to be sound.
    pub(crate) fn write(run: &'a RunFile, root: &'a Path) -> Result<Self, UnpackError> {
        if let Some(import) = &run.experiment.import {
            return Err(UnpackError::Imported(import.files.clone()));
        }
        if fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(UnpackError::NotEmpty(root.to_owned()));
        }
        let files = run.frozen_files()?;
        let levels = files.iter().map(levels_up).max().unwrap_or(0);
        let mut contents = Vec::new();
        for file in &files {
            let bytes = run.content(file)?;
            if sha256(&bytes) != file.sha256 {
                return Err(UnpackError::Altered(file.path.clone()));
            }
            contents.push((root.join(place_of(file, levels)?), bytes));
        }
        for (path, bytes) in contents {
            write_new(&path, &bytes)?;
        }
        let mut folder = root.to_owned();
        folder.extend(vec![LEVEL; levels]);
        Ok(Self {
            run,
            root,
            folder,
            files,
        })
    }

    pub(crate) fn load(&self) -> Result<LoadedSuite, UnpackError> {
        let experiment = &self.run.experiment;
        let manifest = self.find_manifest();
        let manifest = manifest.ok_or_else(|| UnpackError::NoManifest(experiment.name.clone()))?;
        let declared = load_model_names(&manifest).map_err(UnpackError::Unsound)?;
        let mut models: Vec<_> = experiment.models.iter().map(|it| it.name.clone()).collect();
        if declared == models {
            models.clear();
        }
        let mut options = Options {
            models: models.clone(),
            limit: experiment.task_limit,
            will_narrow: true,
            unpacked_in: Some(self.root.to_owned()),
            ..Options::default()
        };
        let mut suite = Suite::load(&manifest, &options).map_err(UnpackError::Unsound)?;
        options.sampling = sampling_flags(&suite.experiment.models, &experiment.models);
        if !options.sampling.is_empty() {
            suite = Suite::load(&manifest, &options).map_err(UnpackError::Unsound)?;
        }
        let is_usual = manifest.ends_with(USUAL_MANIFEST);
        Ok(LoadedSuite {
            suite,
            path: if is_usual {
                self.folder.clone()
            } else {
                manifest
            },
            models,
            sampling: options.sampling,
        })
    }

    pub(crate) fn has_outside_files(&self) -> bool {
        self.folder != self.root
    }

    /// A run does not record which of its files that is.
    fn find_manifest(&self) -> Option<PathBuf> {
        let paths = self.files.iter().map(|file| file.path.as_str());
        let mut names: Vec<_> = paths.filter(|path| !path.contains('/')).collect();
        names.sort_by_key(|name| (*name != USUAL_MANIFEST, !name.ends_with(".toml")));
        let is_it = |path: &PathBuf| load_name(path).is_ok_and(|it| it == self.run.experiment.name);
        names.iter().map(|name| self.folder.join(name)).find(is_it)
    }
}

/// A flag gives all models one value, so any model that differs from its entry shows it.
fn sampling_flags(as_written: &[Model], as_run: &[Model]) -> SamplingChanges {
    let mut flags = SamplingChanges::default();
    for (written, run) in as_written.iter().zip(as_run) {
        if written.temperature != run.temperature {
            let sent = run.temperature.clone();
            flags.temperature = Some(sent.map_or(Setting::Omitted, Setting::Sent));
        }
        if written.max_output_tokens != run.max_output_tokens {
            flags.max_output_tokens = Some(run.max_output_tokens);
        }
    }
    flags
}

fn name_and_hash(file: &ImportedFile) -> String {
    format!("{} (SHA-256 {})", file.name, file.sha256)
}

fn levels_up(file: &FrozenFile) -> usize {
    let components = Path::new(&file.path).components();
    components
        .take_while(|component| *component == Component::ParentDir)
        .count()
}

/// A path of plain names, for a suite whose folder lies `levels` deep.
fn place_of(file: &FrozenFile, levels: usize) -> Result<PathBuf, UnpackError> {
    let foreign = || UnpackError::ForeignPath(file.path.clone());
    let up = levels_up(file);
    let mut place = PathBuf::from_iter(vec![LEVEL; levels - up]);
    for component in Path::new(&file.path).components().skip(up) {
        match component {
            Component::Normal(name) => place.push(name),
            Component::Prefix(_) | Component::RootDir => place = ABSOLUTE.into(),
            Component::CurDir | Component::ParentDir => return Err(foreign()),
        }
    }
    // Such a file could send the keys of whoever runs the suite to another host.
    let name = Path::new(&file.path).file_name().ok_or_else(foreign)?;
    if name.eq_ignore_ascii_case(".env") {
        return Err(foreign());
    }
    Ok(place)
}

/// Never replaces a file.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> Result<(), UnpackError> {
    let write = || {
        fs::create_dir_all(path.with_file_name(""))?;
        File::create_new(path)?.write_all(bytes)
    };
    write().map_err(|source| UnpackError::Write {
        path: path.to_owned(),
        source,
    })
}

//! Loads a suite or a contract for a command, and passes on its warnings.

mod capabilities;
mod fit;
mod fixtures;
mod frozen;
mod subset;

use std::path::{Path, PathBuf};

use repeval_core::{Choice, FrozenFile, SamplingChanges};
use repeval_scorer::Contract;
use repeval_suite::{Contents, Suite};

use crate::ops::Selector;
use crate::{Error, Events};

pub use capabilities::{CAPABILITIES_FILE, CapabilitiesError};
pub use fit::Fit;
pub use fixtures::{FixtureFailure, FixtureGap, Fixtures};
pub use frozen::UnpackError;
pub use subset::UnrelatedRun;

pub(crate) use capabilities::read_capabilities;
pub(crate) use fixtures::run_fixtures;
pub(crate) use frozen::{FrozenSuite, LoadedSuite, write_new};

/// Which suite, and which part of it.
#[derive(Default)]
pub struct SuiteOptions {
    /// A folder with a `suite.toml`, or a manifest.
    pub path: PathBuf,
    /// Names from the suite, or `PROVIDER/MODEL`. With none, all of the suite's models run.
    pub models: Vec<String>,
    pub repeats: Option<u32>,
    /// In place of the suite's and each model's settings. A condition keeps its own.
    pub sampling: SamplingChanges,
    /// Only so many tasks of each family are taken.
    pub limit: Option<usize>,
    pub choice: Choice,
    /// Only the tasks that did not succeed there are taken.
    pub failed_in: Option<Selector>,
    /// The probes that settle `output = "auto"`.
    pub capabilities: Option<PathBuf>,
    pub allow_outside_files: bool,
}

/// Whether a suite's warnings also cover choices that may well be deliberate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Advice {
    Wanted,
    Unwanted,
}

pub(crate) fn load(
    options: &SuiteOptions,
    advice: Advice,
    events: &Events,
) -> Result<Suite, Error> {
    let will_narrow = options.limit.is_some()
        || options.choice != Choice::default()
        || options.failed_in.is_some();
    let loading = repeval_suite::Options {
        models: options.models.clone(),
        repeats: options.repeats,
        sampling: options.sampling.clone(),
        limit: options.limit,
        will_narrow,
        allow_outside_files: options.allow_outside_files,
        unpacked_in: None,
        advise: advice == Advice::Wanted,
    };
    let mut suite = Suite::load(&options.path, &loading)?;
    events.warn_of(&suite.warnings);
    capabilities::settle_modes(&mut suite, options.capabilities.as_deref(), events)?;
    if will_narrow {
        return subset::narrow(suite, options, events);
    }
    Ok(suite)
}

pub(crate) fn load_contract(path: &Path, events: &Events) -> Result<Contract, Error> {
    let loaded = repeval_suite::load_contract(path)?;
    events.warn_of(&loaded.warnings);
    Ok(loaded.value)
}

/// Serves the files that commands need from those just read from disk.
pub(crate) fn files_in(
    contents: &Contents,
) -> impl Fn(&FrozenFile) -> Result<Vec<u8>, repeval_runner::Error> {
    |wanted| {
        for (file, bytes) in contents.iter() {
            if file.sha256 == wanted.sha256 {
                return Ok(bytes.to_vec());
            }
        }
        let path = wanted.path.clone();
        Err(repeval_runner::Error::UnreadFile { path })
    }
}

//! Reads `capabilities.json`, and lets it settle a suite's `auto` conditions.

use std::io;
use std::path::{Path, PathBuf};

use repeval_runner::probe::{Capabilities, UnreadableProbes, apply_ladder};
use repeval_suite::Suite;

use crate::Events;
use crate::event::Warning;

pub const CAPABILITIES_FILE: &str = "capabilities.json";

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct CapabilitiesError {
    path: PathBuf,
    reason: Unreadable,
}

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error(transparent)]
    File(io::Error),
    #[error(transparent)]
    Encoding(repeval_suite::DecodeError),
    #[error(transparent)]
    Content(UnreadableProbes),
}

pub(crate) fn read_capabilities(path: &Path) -> Result<Capabilities, CapabilitiesError> {
    parse_file(path).map_err(|reason| CapabilitiesError {
        path: path.to_owned(),
        reason,
    })
}

/// Without a `named` file, the probes in the suite's folder and the working directory count alike.
pub(super) fn settle_modes(
    suite: &mut Suite,
    named: Option<&Path>,
    events: &Events,
) -> Result<(), CapabilitiesError> {
    let paths = match named {
        Some(path) => vec![path.to_owned()],
        None => usual_files(suite),
    };
    let mut capabilities = Capabilities::default();
    for path in paths {
        capabilities.probes.extend(read_capabilities(&path)?.probes);
    }
    capabilities.probes.sort_by_key(|probe| probe.probed_at);

    let now = jiff::Timestamp::now();
    for warning in apply_ladder(&mut suite.experiment, &capabilities, now) {
        events.warn(Warning::Ladder(warning));
    }
    Ok(())
}

fn usual_files(suite: &Suite) -> Vec<PathBuf> {
    let places = [
        suite.folder().join(CAPABILITIES_FILE),
        PathBuf::from(CAPABILITIES_FILE),
    ];
    places.into_iter().filter(|path| path.is_file()).collect()
}

fn parse_file(path: &Path) -> Result<Capabilities, Unreadable> {
    let bytes = std::fs::read(path).map_err(Unreadable::File)?;
    let text = repeval_suite::decode_text(&bytes).map_err(Unreadable::Encoding)?;
    Capabilities::parse(&text).map_err(Unreadable::Content)
}

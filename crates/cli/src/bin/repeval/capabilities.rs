//! Reads `capabilities.json`, and lets it settle a suite's `auto` conditions.

use std::path::Path;

use repeval_runner::probe::{Capabilities, apply_ladder};
use repeval_suite::Suite;

use crate::console;
use crate::exit::Failure;

pub(crate) const FILE: &str = "capabilities.json";

pub(crate) fn read(path: &Path) -> Result<Capabilities, Failure> {
    let text = std::fs::read(path)
        .map_err(|error| error.to_string())
        .and_then(|bytes| repeval_suite::decode_text(&bytes));
    Ok(text
        .and_then(|text| Capabilities::parse(&text))
        .map_err(|reason| format!("{}: {reason}", path.display()))?)
}

/// Without a `named` file, the probes in the suite's folder and in the working directory count alike.
pub(crate) fn settle_modes(suite: &mut Suite, named: Option<&Path>) -> Result<(), Failure> {
    let usual = [suite.folder().join(FILE), FILE.into()]
        .into_iter()
        .filter(|path| path.is_file());
    let mut capabilities = Capabilities::default();
    for path in named.map_or_else(|| usual.collect(), |path| vec![path.to_owned()]) {
        capabilities.probes.extend(read(&path)?.probes);
    }
    capabilities.probes.sort_by_key(|probe| probe.probed_at);
    apply_ladder(&mut suite.experiment, &capabilities, jiff::Timestamp::now())
        .iter()
        .for_each(console::warn);
    Ok(())
}

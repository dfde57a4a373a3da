//! `compare`: two conditions, models, scorings or runs, paired by task.

use std::path::PathBuf;

use repeval_report::{CellFilter, Comparison, Format, Gate, GateResult, Side};
use repeval_storage::RunFile;

use crate::event::Note;
use crate::output::{self, Writer};
use crate::{Error, Events, runs};

pub struct CompareOptions {
    pub base: Selector,
    pub new: Selector,
    /// By the ending of `output`, unless one is named.
    pub format: Option<Format>,
    pub output: Option<PathBuf>,
    pub gates: Vec<Gate>,
}

/// One side of a comparison.
#[derive(Clone)]
pub struct Selector {
    pub run: String,
    pub filter: CellFilter,
    /// The frozen one, unless another is named.
    pub scoring: Option<String>,
}

pub fn compare(
    options: CompareOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<Vec<GateResult>, Error> {
    let base_path = runs::locate(&options.base.run, events)?;
    let new_path = runs::locate(&options.new.run, events)?;
    let base_run = runs::snapshot(&base_path, events)?;
    // Two sides of one run must see it at the same moment.
    let is_one_run = runs::is_same_file(&base_path, &new_path);
    let new_run = if is_one_run {
        &base_run
    } else {
        &runs::snapshot(&new_path, events)?
    };
    let base = side(options.base, &base_run)?;
    let new = side(options.new, new_run)?;
    let comparison = Comparison::compute(&base, &new)?;

    let path = options.output.as_deref();
    let format = output::report_format(options.format, path)?;
    output::write_verdict(path, writer, &comparison.render(format)?)?;
    mention_later_scoring(&base, events)?;
    if !is_one_run || new.scoring.id != base.scoring.id {
        mention_later_scoring(&new, events)?;
    }
    let results = options.gates.iter().map(|gate| comparison.check(gate));
    Ok(results.collect())
}

fn side(selector: Selector, run: &RunFile) -> Result<Side<'_>, Error> {
    Ok(Side {
        run,
        scoring: runs::find_scoring(run, selector.scoring.as_deref())?,
        filter: selector.filter,
    })
}

fn mention_later_scoring(side: &Side<'_>, events: &Events) -> Result<(), Error> {
    let latest = side.run.latest_scoring()?;
    if latest.id != side.scoring.id {
        events.note(Note::LaterScoringOfSide {
            run: side.run.path().to_owned(),
            used: side.scoring.name.clone(),
            latest: latest.name,
        });
    }
    Ok(())
}

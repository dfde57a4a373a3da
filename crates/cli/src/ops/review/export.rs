//! `review export`: writes a sheet of outputs, shuffled, with nothing that could sway a reviewer.

use std::path::{Path, PathBuf};

use repeval_core::Cause;
use repeval_report::{Draw, Drawn, Notes, write_sheet};

use crate::event::Warning;
use crate::output::{self, Writer};
use crate::{Error, Events, runs};

pub struct ReviewExportOptions {
    pub run: String,
    /// The scoring whose findings `causes` looks at, and over whose verdicts a sample is spread:
    /// the frozen one, unless another is named.
    pub scoring: Option<String>,
    /// With any, only trials that have one of them.
    pub causes: Vec<Cause>,
    /// Only trials on which reviewers differ, with their notes.
    pub only_disputes: bool,
    /// Without the trials that the random sample already has.
    pub only_new: bool,
    /// Only so many trials, drawn at random.
    pub sample: Option<usize>,
    /// In place of the suite's.
    pub seed: Option<u64>,
    pub output: Option<PathBuf>,
}

pub struct SheetSummary {
    pub outputs: usize,
    /// The size that a random sample needs for each verdict to get a review, if this is smaller.
    pub size_needed: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReviewExportError {
    #[error(
        "{} already exists, and may hold someone's work; choose another name",
        .0.display()
    )]
    Exists(PathBuf),
    #[error("the sheet is CSV, which Excel opens; write it to {}", better.display())]
    NotCsv { better: PathBuf },
    #[error("no trial with a reply fits these flags, so there is nothing to review")]
    NoTrials,
}

pub fn export_review(
    options: ReviewExportOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<SheetSummary, Error> {
    if let Some(path) = &options.output {
        check_path(path)?;
    }
    let run = runs::snapshot_named(&options.run, events)?;
    let scoring = runs::find_scoring(&run, options.scoring.as_deref())?;
    if !options.causes.is_empty() {
        runs::mention_later_scoring(&run, &scoring, events)?;
    } else if options.scoring.is_some() && options.sample.is_none() {
        events.warn(Warning::ScoringWithoutCause);
    }
    let draw = Draw {
        causes: options.causes,
        only_disputes: options.only_disputes,
        only_new: options.only_new,
        sample: options.sample,
        seed: options.seed.unwrap_or(run.experiment.seed),
    };
    let Drawn {
        trials,
        size_needed,
    } = draw.trials(&run, &scoring)?;
    if trials.is_empty() {
        return Err(ReviewExportError::NoTrials.into());
    }
    output::write_with(options.output.as_deref(), writer, |output| {
        let notes = if options.only_disputes {
            Notes::Shown
        } else {
            Notes::Hidden
        };
        let mark = draw.mark(&run);
        Ok(write_sheet(&run, &scoring, &trials, notes, mark, output)?)
    })?;
    Ok(SheetSummary {
        outputs: trials.len(),
        size_needed,
    })
}

pub(super) fn check_path(path: &Path) -> Result<(), ReviewExportError> {
    if path.is_file() {
        return Err(ReviewExportError::Exists(path.to_owned()));
    }
    if path.extension().is_some_and(|ending| ending != "csv") {
        let better = path.with_extension("csv");
        return Err(ReviewExportError::NotCsv { better });
    }
    Ok(())
}

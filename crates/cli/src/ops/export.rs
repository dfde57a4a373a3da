//! `export`: one of a run's tables, for other programs.

use std::path::{Path, PathBuf};

use repeval_core::Word;
use repeval_report::{Dimension, ExportFormat, ExportTable, Measure, View};

use crate::event::Warning;
use crate::output::{self, Writer};
use crate::{Error, Events, runs};

pub struct ExportOptions {
    pub run: String,
    /// The frozen one, unless another is named.
    pub scoring: Option<String>,
    pub table: ExportTable,
    pub by: Vec<Dimension>,
    /// What the table `ranks` ranks by; success, unless another is named.
    pub metric: Option<Measure>,
    /// By the ending of `output`, unless one is named.
    pub format: Option<ExportFormat>,
    pub output: Option<PathBuf>,
    /// Whether the writer takes only text, as a terminal does.
    pub writer_needs_text: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("the table `{0}` is not summed up, so --by does not apply to it")]
    NotSummedUp(ExportTable),
    #[error("--metric chooses what `--table ranks` ranks by, and does not apply to `{0}`")]
    NotRanked(ExportTable),
    #[error(
        "no table ends in .{0}: use .csv, which Excel opens, .jsonl or .parquet, or name the \
         --format"
    )]
    UnknownEnding(String),
    #[error("Parquet is not text; write it to a file with -o")]
    NotText,
}

pub fn export(
    options: ExportOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<(), Error> {
    if !options.by.is_empty() && !options.table.takes_by() {
        return Err(ExportError::NotSummedUp(options.table).into());
    }
    if options.metric.is_some() && options.table != ExportTable::Ranks {
        return Err(ExportError::NotRanked(options.table).into());
    }
    let path = options.output.as_deref();
    let format = match options.format {
        Some(format) => format,
        None => format_by_ending(path)?,
    };
    let goes_to_writer = path.is_none_or(|path| path == "-");
    if format == ExportFormat::Parquet && goes_to_writer && options.writer_needs_text {
        return Err(ExportError::NotText.into());
    }

    let run = runs::snapshot_named(&options.run, events)?;
    let scoring = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
    let pending = run.counts()?.pending;
    if pending > 0 {
        events.warn(Warning::UnfinishedRun { pending });
    }
    runs::mention_subset(&run, events);
    let view = View {
        by: options.by,
        metric: options.metric,
        pivot: None,
    };
    output::write_with(path, writer, |output| {
        repeval_report::export(&run, &scoring, options.table, &view, format, output)?;
        Ok(())
    })
}

fn format_by_ending(path: Option<&Path>) -> Result<ExportFormat, ExportError> {
    let Some(ending) = path.and_then(Path::extension) else {
        return Ok(ExportFormat::Csv);
    };
    let ending = ending.to_string_lossy().to_lowercase();
    ExportFormat::parse(&ending).ok_or(ExportError::UnknownEnding(ending))
}

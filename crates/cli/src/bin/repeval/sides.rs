//! The flags that `compare` and `plan` share, and how a side is written.

use std::path::PathBuf;

use repeval::ops::{CompareOptions, Selector};
use repeval::runs::LATEST;
use repeval_report::{AnswerFormat, Dimension, Filter, Measure, Question, SideFilter};

use crate::flags::{BadValue, word};

#[derive(clap::Args)]
pub(crate) struct SideFlags {
    /// A run, which :KEY=VALUE,… narrows by model, condition, family, group, tags.NAME or scoring
    #[arg(value_parser = selector)]
    base: Selector,
    /// Likewise. Where a side has several cells, those that are otherwise alike are paired
    #[arg(value_parser = selector)]
    new: Selector,
    /// What to judge by: success, a layer, field_accuracy, precision, recall, f1, majority,
    /// field[/NAME] or a score of your own
    #[arg(long, default_value = "success")]
    metric: Measure,
    /// Rows for any of family, group, task and tags.NAME; with --pool, also model and condition
    /// [default: any group]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    by: Vec<Dimension>,
    /// Make one contrast of each side's cells, pooled within each task
    #[arg(long)]
    pool: bool,
    /// [default: by the ending of -o, else text]
    #[arg(long, value_parser = word::<AnswerFormat>())]
    format: Option<AnswerFormat>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl From<SideFlags> for CompareOptions {
    fn from(flags: SideFlags) -> Self {
        Self {
            base: flags.base,
            new: flags.new,
            question: Question {
                metric: flags.metric,
                by: flags.by,
                pool: flags.pool,
            },
            format: flags.format,
            output: flags.output,
        }
    }
}

/// A path and a model's name may both hold a colon, so the run ends at the last one before the
/// first `=`.
pub(crate) fn selector(text: &str) -> Result<Selector, BadValue> {
    let Some(colon) = text.find('=').and_then(|equals| text[..equals].rfind(':')) else {
        return Ok(Selector {
            run: text.to_owned(),
            filter: Filter::default(),
            scoring: None,
        });
    };
    let run = if colon == 0 { LATEST } else { &text[..colon] };
    let SideFilter { filter, scoring } = text[colon + 1..].parse()?;
    Ok(Selector {
        run: run.to_owned(),
        filter,
        scoring,
    })
}

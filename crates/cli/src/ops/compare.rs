//! `compare` and `plan`: two conditions, models, scorings or runs, paired by task.

use std::path::PathBuf;

use repeval_report::{
    Answer, AnswerFormat, CompareGates, Comparison, Filter, GateResult, Plan, Question, Side,
};
use repeval_storage::RunFile;

use crate::event::Note;
use crate::output::{self, Writer};
use crate::{Error, Events, runs};

/// Which two sides, what is asked of them, and where the answer goes.
pub struct CompareOptions {
    pub base: Selector,
    pub new: Selector,
    pub question: Question,
    /// By the ending of `output`, unless one is named.
    pub format: Option<AnswerFormat>,
    pub output: Option<PathBuf>,
}

/// One side of a comparison.
#[derive(Clone)]
pub struct Selector {
    pub run: String,
    pub filter: Filter,
    /// The frozen one, unless another is named.
    pub scoring: Option<String>,
}

pub fn compare(
    options: &CompareOptions,
    gates: &CompareGates,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<Vec<GateResult>, Error> {
    let compute =
        |base: &Side<'_>, new: &Side<'_>| Comparison::compute(base, new, &options.question, gates);
    Ok(answer(options, compute, writer, events)?.gates)
}

/// `detect` is the difference that the planned study is to show.
pub fn plan(
    options: &CompareOptions,
    detect: f64,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<(), Error> {
    let compute =
        |base: &Side<'_>, new: &Side<'_>| Plan::compute(base, new, &options.question, detect);
    answer(options, compute, writer, events)?;
    Ok(())
}

/// Opens the sides, and writes what `compute` makes of them.
fn answer<A: Answer>(
    options: &CompareOptions,
    compute: impl FnOnce(&Side<'_>, &Side<'_>) -> Result<A, repeval_report::Error>,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<A, Error> {
    let path = options.output.as_deref();
    let format = output::answer_format(options.format, path)?;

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
    let base = options.base.side_of(&base_run)?;
    let new = options.new.side_of(new_run)?;

    let answer = compute(&base, &new)?;
    output::write_verdict(path, writer, &answer.render(format)?)?;
    mention_later_scoring(&base, events)?;
    if !is_one_run || new.scoring.id != base.scoring.id {
        mention_later_scoring(&new, events)?;
    }
    if matches!(format, AnswerFormat::Csv | AnswerFormat::Jsonl) {
        runs::mention_subset(&base_run, events);
        if !is_one_run {
            runs::mention_subset(new_run, events);
        }
    }
    Ok(answer)
}

impl Selector {
    pub(crate) fn side_of<'a>(&self, run: &'a RunFile) -> Result<Side<'a>, Error> {
        Ok(Side {
            run,
            scoring: runs::find_scoring(run, self.scoring.as_deref())?,
            filter: self.filter.clone(),
        })
    }
}

pub(crate) fn mention_later_scoring(side: &Side<'_>, events: &Events) -> Result<(), Error> {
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

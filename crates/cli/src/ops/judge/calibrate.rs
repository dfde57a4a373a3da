//! `judge calibrate`: measures a judge against labels, and stores the result in the run.

use std::collections::HashSet;
use std::path::PathBuf;

use repeval_core::{Bar, Calibration, Finding};
use repeval_report::meets_bar;
use repeval_report::statistics::{Rated, agreement, agreement_by_label};
use repeval_runner::JudgeAnswers;
use repeval_scorer::Question;

use super::judging::{Judging, JudgingOptions};
use super::labelled::{self, Labelled};
use super::{JudgeError, label_use};
use crate::calls::EarlyStop;
use crate::{CancellationToken, Error, Events};

pub struct CalibrateOptions {
    pub judging: JudgingOptions,
    /// Labelled outputs, in place of the run's settled reviews.
    pub labels: Option<PathBuf>,
}

pub enum Calibrated {
    Measured(Box<Measurement>),
    /// Some questions got no reply, so nothing was measured.
    Unanswered,
    Stopped(EarlyStop),
}

pub struct Measurement {
    pub judge_hash: String,
    /// The id of the judge's model.
    pub model: String,
    pub calibration: Calibration,
    pub bar: Bar,
    pub meets_bar: bool,
    pub disagreements: Vec<Disagreement>,
}

/// An output on which the judge does not confirm the label.
pub struct Disagreement {
    /// Where a person can find the output.
    pub name: String,
    pub label_passes: bool,
    pub dissent: Dissent,
}

pub enum Dissent {
    /// Why the judge's reply cannot be used.
    Unusable(repeval_scorer::JudgeReplyError),
    FindsNothing,
    /// The first of its findings.
    Finds(Finding),
}

/// The judge's verdicts, held against the labels.
#[derive(Default)]
struct Ratings {
    rated: Vec<Rated>,
    disagreements: Vec<Disagreement>,
}

pub async fn calibrate_judge(
    options: CalibrateOptions,
    events: &Events,
    interrupt: &CancellationToken,
) -> Result<Calibrated, Error> {
    let judging = Judging::open(options.judging, events)?;
    let answers = judging.load_answers()?;
    let labels = match &options.labels {
        Some(path) => labelled::from_file(path, &judging, &answers, events)?,
        None => labelled::from_reviews(&judging, &answers)?,
    };
    let outputs = without_repeats(labels.outputs);
    let labels_hash = label_use::hash(&outputs);

    let questions = open_questions(&outputs, &answers);
    if let Some(stop) = judging.ask(&answers, questions, events, interrupt).await? {
        return Ok(Calibrated::Stopped(stop));
    }
    let answers = judging.load_answers()?;
    let Some(ratings) = rate(outputs, &answers) else {
        return Ok(Calibrated::Unanswered);
    };

    let Judging { run, lock, .. } = &judging;
    let judge_hash = answers.judge_prompt.hash.clone();
    let label_use = label_use::count(run, labels_hash, &labels.source, &judge_hash)?;
    let calibration = Calibration {
        labels: labels.source,
        date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
        agreement: agreement(&ratings.rated).ok_or(JudgeError::NoLabels)?,
        by_label: Some(agreement_by_label(&ratings.rated)),
        label_use: Some(label_use),
    };
    run.add_calibration(lock, &judge_hash, &calibration)?;
    let bar = judging.judge.bar;
    let measurement = Measurement {
        judge_hash,
        model: judging.judge.model.model.clone(),
        meets_bar: meets_bar(&calibration, bar),
        calibration,
        bar,
        disagreements: ratings.disagreements,
    };
    Ok(Calibrated::Measured(Box::new(measurement)))
}

/// Repeats of one output with one label tell no more than one does.
fn without_repeats(outputs: Vec<Labelled>) -> Vec<Labelled> {
    let mut distinct = Vec::new();
    let mut seen = HashSet::new();
    for output in outputs {
        let is_first = seen.insert((output.question.hash.clone(), output.passes));
        if is_first {
            distinct.push(output);
        }
    }
    distinct
}

fn open_questions(outputs: &[Labelled], answers: &JudgeAnswers) -> Vec<Question> {
    let mut open = Vec::new();
    let mut seen = HashSet::new();
    for Labelled { question, .. } in outputs {
        let is_first = seen.insert(&question.hash);
        if is_first && answers.answer(question).is_none() {
            open.push(question.clone());
        }
    }
    open
}

/// `None` if any output's question has had no reply.
fn rate(outputs: Vec<Labelled>, answers: &JudgeAnswers) -> Option<Ratings> {
    let mut ratings = Ratings::default();
    for output in outputs {
        let answer = answers.answer(&output.question)?;
        ratings.rated.push(Rated {
            task: output.task,
            first: output.passes,
            second: answer.ok().map(|findings| findings.is_empty()),
        });
        let dissent = match answer {
            Err(reason) => Dissent::Unusable(reason.clone()),
            Ok([]) if !output.passes => Dissent::FindsNothing,
            Ok([first, ..]) if output.passes => Dissent::Finds(first.clone()),
            Ok(_) => continue,
        };
        ratings.disagreements.push(Disagreement {
            name: output.name,
            label_passes: output.passes,
            dissent,
        });
    }
    Some(ratings)
}

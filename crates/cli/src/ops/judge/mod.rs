//! `judge`: asks the verifier's model judge about a run's outputs, and adds a scoring.

mod calibrate;
mod judging;
mod label_use;
mod labelled;

use std::path::PathBuf;

use crate::calls::EarlyStop;
use crate::event::Warning;
use crate::scorings::{self, Addition, Corrected, Scored};
use crate::{CancellationToken, Error, Events, runs};
use judging::Judging;

pub use calibrate::{
    CalibrateOptions, Calibrated, Disagreement, Dissent, Measurement, calibrate_judge,
};
pub use judging::JudgingOptions;

pub struct JudgeOptions {
    pub judging: JudgingOptions,
    /// Another run, to take the judge's calibration from.
    pub calibration: Option<String>,
    /// The new scoring's name.
    pub name: Option<String>,
}

pub enum Judged {
    Scored(Scored),
    Stopped(EarlyStop),
}

#[derive(Debug, thiserror::Error)]
pub enum JudgeError {
    #[error(
        "the verifier `{verifier}` declares no judge; pass --verifier with a file that has [judge]"
    )]
    NoJudge { verifier: String },
    #[error(
        "{} has no calibration of this exact judge; its model, settings, rubric and fields must \
         all be the same",
        .0.display()
    )]
    NoCalibration(PathBuf),
    #[error("{place}: name a `family` that the judge covers: {hint}")]
    FamilyNeeded { place: String, hint: String },
    #[error("{place}: the family `{family}` has no task `{task}`")]
    UnknownTask {
        place: String,
        family: String,
        task: String,
    },
    #[error("{place}: no answer is found in this `output`, so a judge would not be asked about it")]
    NoAnswer { place: String },
    #[error(
        "the run has no settled review of an output that the judge covers; pass --labels FILE, or \
         start with `repeval review export`"
    )]
    NoSettledReview,
    #[error("there is no labelled output to measure the judge by")]
    NoLabels,
}

pub async fn judge(
    options: JudgeOptions,
    events: &Events,
    interrupt: &CancellationToken,
) -> Result<Judged, Error> {
    let judging = Judging::open(options.judging, events)?;
    let run = &judging.run;
    let allow_commands = judging.trust.allow_commands;
    let answers = judging.load_answers()?;
    // What would keep the scoring from being made is found before anything is paid for.
    judging.verifier.prepare(run, allow_commands)?;
    if let Some(other) = &options.calibration {
        copy_calibration(other, &answers.judge_prompt.hash, &judging, events)?;
    }
    if !scorings::judge_basis(&answers, run)?.validated {
        events.warn(Warning::JudgeNotValidated);
    }

    let questions = answers.open_questions(run, &judging.scorer)?;
    if let Some(stop) = judging.ask(&answers, questions, events, interrupt).await? {
        return Ok(Judged::Stopped(stop));
    }
    let answers = judging.load_answers()?;
    let unanswered = answers.open_questions(run, &judging.scorer)?.len();
    if unanswered > 0 {
        events.warn(Warning::UnansweredQuestions(unanswered));
    }

    let reviews = scorings::inherited_reviews(run, &judging.base)?;
    let addition = Addition {
        base: &judging.base,
        corrected: Corrected::new(),
        verifier: &judging.verifier,
        judge_answers: Some(answers),
        reviews: reviews.as_ref(),
        name: options.name.as_deref(),
        default_name: "judged",
        allow_commands,
    };
    let scored = addition.apply(run, &judging.lock, events)?;
    Ok(Judged::Scored(scored))
}

fn copy_calibration(
    source: &str,
    judge_hash: &str,
    Judging { run, lock, .. }: &Judging,
    events: &Events,
) -> Result<(), Error> {
    let path = runs::locate(source, events)?;
    if runs::is_same_file(&path, run.path()) {
        return Ok(());
    }
    let other = runs::open_to_read(&path, events)?;
    let Some(calibration) = other.latest_calibration(judge_hash)? else {
        return Err(JudgeError::NoCalibration(path).into());
    };
    run.add_calibration(lock, judge_hash, &calibration)?;
    Ok(())
}

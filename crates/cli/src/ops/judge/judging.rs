//! What `judge` and `judge calibrate` share: opening a run with its judge, and asking questions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use repeval_core::{Judge, Model, Purpose};
use repeval_runner::JudgeAnswers;
use repeval_scorer::{Question, Scorer};
use repeval_storage::{Counts, Lock, RunFile, Scoring};

use super::JudgeError;
use crate::calls::{self, EarlyStop, LimitOverrides, Operation, Trust};
use crate::event::{Note, Warning};
use crate::runs::{self, LockedRun};
use crate::scorings::{ChosenVerifier, Corrected};
use crate::{CancellationToken, Error, Events};

pub struct JudgingOptions {
    pub run: String,
    /// The scoring to start from: the frozen one, unless another is named.
    pub scoring: Option<String>,
    /// The verifier that declares the judge, in place of that scoring's.
    pub verifier: Option<PathBuf>,
    pub limits: LimitOverrides,
    pub trust: Trust,
}

/// A locked run, and the judge that is to be asked about it.
pub(super) struct Judging {
    pub(super) run: RunFile,
    pub(super) lock: Lock,
    pub(super) base: Scoring,
    pub(super) verifier: ChosenVerifier,
    pub(super) judge: Judge,
    pub(super) scorer: Scorer,
    pub(super) trust: Trust,
    limits: LimitOverrides,
}

impl Judging {
    pub(super) fn open(options: JudgingOptions, events: &Events) -> Result<Self, Error> {
        let LockedRun { run, lock } = runs::open_to_write(&options.run, events)?;
        let base = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
        let chosen = ChosenVerifier::load(&run, options.verifier.as_deref(), &base, events)?;
        chosen.check_fit(&run, base.id, &Corrected::new(), events)?;
        let Some(judge) = chosen.verifier.judge.clone() else {
            let verifier = chosen.verifier.name;
            return Err(JudgeError::NoJudge { verifier }.into());
        };
        for model in &run.experiment.models {
            if bare_id(model) == bare_id(&judge.model) {
                events.warn(Warning::JudgeIsJudged(model.name.clone()));
            }
        }
        let scorer = Scorer::new(chosen.verifier.clone())?;
        Ok(Self {
            run,
            lock,
            base,
            verifier: chosen,
            judge,
            scorer,
            trust: options.trust,
            limits: options.limits,
        })
    }

    /// The judge's replies that the run holds at this moment.
    pub(super) fn load_answers(&self) -> Result<JudgeAnswers, Error> {
        Ok(JudgeAnswers::load(&self.run, &self.judge)?)
    }

    /// Stores the replies in the run. Returns `None` if every question was asked.
    pub(super) async fn ask(
        &self,
        answers: &JudgeAnswers,
        questions: Vec<Question>,
        events: &Events,
        interrupt: &CancellationToken,
    ) -> Result<Option<EarlyStop>, Error> {
        if questions.is_empty() {
            return Ok(None);
        }
        let Self { run, lock, .. } = self;
        let model = &self.judge.model;
        let earlier_limits = match run.last_launch()? {
            Some(launch) => launch.limits,
            None => run.experiment.limits,
        };
        let limits = calls::check_limits(self.limits.over(earlier_limits), &[model], events)?;
        let mut models = [model.clone()];
        let hosts = &self.trust.hosts;
        let routes = calls::connect(&mut models, &[0], hosts, &BTreeMap::new(), events).await?;

        let to_run = questions.len() as u64;
        events.note(Note::AskingJudge {
            model: model.model.clone(),
            questions: to_run,
        });
        let operation = Operation {
            run,
            lock,
            purpose: Purpose::Judge,
            models: &models,
            routes,
            limits,
            counts: Counts {
                pending: to_run,
                ..Counts::default()
            },
            spending: run.spending()?,
            to_run,
            retry_errors: false,
        };
        let work = async |controls| answers.ask(run, lock, questions, controls).await;
        operation.carry_out(work, events, interrupt).await
    }
}

/// A model's id without the vendor's name, which a gateway puts before it.
fn bare_id(model: &Model) -> String {
    let id = model.model.as_str();
    id.rsplit('/').next().unwrap_or(id).to_lowercase()
}

//! Puts questions to a model judge, with the same retries, limits, budget and record as any other call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use repeval_core::{Experiment, Finding, Judge, JudgeBasis, Purpose, Status, Transcript};
use repeval_provider::Request;
use repeval_scorer::{Case, Contracts, JudgePrompt, Question, Scorer};
use repeval_storage::{Lock, RunFile, ScoringId, Subject};
use tokio::task::JoinSet;

use crate::caller::{Caller, Halt, PreparedCall};
use crate::outage::HELD_FOR_AN_OUTAGE;
use crate::run::terms;
use crate::shared::Shared;
use crate::{Controls, Error, Event, Runner, Stopped};

/// A judge, and what it has answered so far.
pub struct JudgeAnswers {
    pub judge_prompt: Arc<JudgePrompt>,
    /// By the question's hash. An error says why the reply cannot be used.
    answers: HashMap<String, Result<Vec<Finding>, String>>,
}

impl JudgeAnswers {
    pub fn load(run: &RunFile, judge: &Judge) -> Result<Self, Error> {
        let judge_prompt = JudgePrompt::new(judge);
        let replies = run.judge_replies(&judge_prompt.hash)?;
        let answers = replies
            .into_iter()
            .map(|(question, reply)| (question, judge_prompt.read(&reply)))
            .collect();
        Ok(Self {
            judge_prompt: judge_prompt.into(),
            answers,
        })
    }

    pub fn has_replies(&self) -> bool {
        !self.answers.is_empty()
    }

    /// `None` for a question that has had no reply.
    pub fn answer(&self, question: &Question) -> Option<Result<&[Finding], &str>> {
        Some(
            self.answers
                .get(&question.hash)?
                .as_deref()
                .map_err(String::as_str),
        )
    }

    /// The judge's standing now, for a new scoring.
    pub fn basis(&self, run: &RunFile) -> Result<JudgeBasis, Error> {
        let (hash, bar) = (
            self.judge_prompt.hash.clone(),
            self.judge_prompt.judge().bar,
        );
        let calibration = run.latest_calibration(&hash)?;
        let validated = calibration
            .as_ref()
            .is_some_and(|calibration| bar.is_met_by(&calibration.agreement));
        Ok(JudgeBasis {
            hash,
            replies: self.answers.len(),
            calibration,
            validated,
        })
    }

    /// `None` where the judge does not cover the family, or the reply holds no output.
    pub fn question(
        &self,
        scorer: &Scorer,
        case: Case<'_>,
        transcript: &Transcript,
    ) -> Option<Question> {
        scorer.verifier().judge_of(&case.family.name)?;
        Some(
            self.judge_prompt
                .question(case, scorer.judge(case, transcript).output()?),
        )
    }

    /// What has still to be asked about the run's finished trials.
    pub fn open_questions(&self, run: &RunFile, scorer: &Scorer) -> Result<Vec<Question>, Error> {
        let (mut questions, mut seen, contracts) =
            (Vec::new(), HashSet::new(), Contracts::default());
        run.each_finished(ScoringId::FROZEN, |trial, tries| {
            let (family, contract) = terms(&run.experiment, &contracts, &trial)?;
            let case = Case {
                family,
                task: &trial.task,
                contract: &contract,
            };
            let asked = [&tries.first]
                .into_iter()
                .chain(&tries.repaired)
                .filter_map(|tried| self.question(scorer, case, tried));
            questions.extend(asked.filter(|question| {
                self.answer(question).is_none() && seen.insert(question.hash.clone())
            }));
            Ok::<_, Error>(())
        })?;
        Ok(questions)
    }

    /// The run's experiment, with the judge as its one model.
    pub fn experiment(&self, run: &RunFile) -> Experiment {
        Experiment {
            models: vec![self.judge_prompt.judge().model.clone()],
            cells: Vec::new(),
            ..(*run.experiment).clone()
        }
    }

    /// `drive` has the judge's client. Returns why questions were left unasked: empty when none was.
    pub async fn ask(
        &self,
        run: &RunFile,
        lock: &Lock,
        questions: Vec<Question>,
        controls: Controls,
    ) -> Result<Vec<Stopped>, Error> {
        run.add_judge(
            lock,
            &self.judge_prompt.hash,
            &self.judge_prompt.judge().model.model,
        )?;
        let (shared, clients, shutdown) =
            Shared::start(self.experiment(run), Runner::default(), run, lock, controls)?;
        if let Some(crate::Route {
            model: index,
            target: client,
        }) = clients.into_iter().next()
        {
            ask_all(
                Caller::new(shared.clone(), index, client).into(),
                &self.judge_prompt,
                questions,
            )
            .await;
        }
        Ok(shutdown.finish(shared))
    }
}

async fn ask_all(caller: Arc<Caller>, judge_prompt: &Arc<JudgePrompt>, questions: Vec<Question>) {
    let (mut waiting, mut running, mut exhausted_in_a_row) =
        (questions.into_iter(), JoinSet::new(), 0);
    loop {
        let room = if caller.stop.is_cancelled() {
            0
        } else {
            caller.shared.shares.of(caller.index) - running.len()
        };
        for question in waiting.by_ref().take(room) {
            running.spawn(ask_one(caller.clone(), judge_prompt.clone(), question));
        }
        let is = match running.join_next().await.map(crate::lane::unwind) {
            None => return,
            Some(Err(Halt::Stopped)) => continue,
            Some(Err(Halt::Exhausted { fault, .. })) => {
                exhausted_in_a_row += 1;
                if exhausted_in_a_row >= HELD_FOR_AN_OUTAGE && caller.shared.limits.outage_s > 0.0 {
                    caller.stop_model(Stopped::Outage {
                        model: caller.index,
                        fault,
                    });
                }
                Status::Error
            }
            Some(answered) => {
                exhausted_in_a_row = 0;
                if answered.is_ok() {
                    Status::Replied
                } else {
                    Status::Error
                }
            }
        };
        caller.shared.emit(Event::TrialEnded {
            was: Status::Pending,
            is,
        });
    }
}

async fn ask_one(
    caller: Arc<Caller>,
    judge_prompt: Arc<JudgePrompt>,
    question: Question,
) -> Result<(), Halt> {
    let request = Request {
        model: caller.model(),
        mode: judge_prompt.judge().output,
        schema: &judge_prompt.schema.value,
        tools: &[],
        messages: vec![judge_prompt.system(), &question.message],
        max_output_tokens: caller.model().max_output_tokens,
    };
    let subject = Subject::Question {
        judge: judge_prompt.hash.clone(),
        question: question.hash.clone(),
    };
    caller
        .ask(
            PreparedCall::new(&request, subject, Purpose::Judge, 1, 1),
            caller.shared.limits.retries,
        )
        .await
        .map(drop)
}

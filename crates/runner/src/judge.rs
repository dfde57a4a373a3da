//! Puts questions to a model judge, with the same retries, limits, budget and record as any other
//! call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use repeval_core::{Finding, Judge, Purpose, Status, Transcript, Tries};
use repeval_provider::Request;
use repeval_scorer::{Case, Contracts, JudgePrompt, JudgeReplyError, Question, Scorer};
use repeval_storage::{JudgeReply, Lock, RunFile, ScoringId, StoredReply, StoredTrial, Subject};
use tokio::task::JoinSet;

use crate::calls::{Caller, Controls, FAILURES_OF_AN_OUTAGE, Halt, Launch, unwind};
use crate::error::Error;
use crate::event::{Event, Stopped};
use crate::terms::Terms;

/// A judge, and what it has answered so far.
pub struct JudgeAnswers {
    pub judge_prompt: Arc<JudgePrompt>,
    /// By the question's hash.
    answers: HashMap<String, Result<Vec<Finding>, JudgeReplyError>>,
}

impl JudgeAnswers {
    pub fn load(run: &RunFile, judge: &Judge) -> Result<Self, Error> {
        Self::load_first(run, judge, usize::MAX)
    }

    /// Only its first `replies`, which are what an earlier scoring heard.
    pub fn load_first(run: &RunFile, judge: &Judge, replies: usize) -> Result<Self, Error> {
        let judge_prompt = Arc::new(JudgePrompt::new(judge));
        let mut answers = HashMap::new();
        for JudgeReply { question, reply } in run.judge_replies(&judge_prompt.hash)? {
            if answers.len() == replies {
                break;
            }
            answers.insert(question, judge_prompt.read(&reply));
        }
        Ok(Self {
            judge_prompt,
            answers,
        })
    }

    pub fn has_replies(&self) -> bool {
        !self.answers.is_empty()
    }

    pub fn replies(&self) -> usize {
        self.answers.len()
    }

    /// `None` for a question that has had no reply.
    pub fn answer(&self, question: &Question) -> Option<Result<&[Finding], &JudgeReplyError>> {
        let answer = self.answers.get(&question.hash)?;
        Some(answer.as_deref())
    }

    /// `None` where the judge does not cover the family, or the reply holds no output.
    pub fn question(
        &self,
        scorer: &Scorer,
        case: Case<'_>,
        transcript: &Transcript,
    ) -> Option<Question> {
        scorer.judge_for(case)?;
        let judgement = scorer.judge(case, transcript);
        Some(self.judge_prompt.question(case, judgement.output()?))
    }

    /// What has still to be asked about the run's finished trials, each question once.
    pub fn open_questions(&self, run: &RunFile, scorer: &Scorer) -> Result<Vec<Question>, Error> {
        let contracts = Contracts::default();
        let experiment = &run.experiment;
        let unanswered = |trial: StoredTrial, tries: Tries| {
            let terms = Terms::of(&trial, experiment, &contracts)?;
            let case = terms.case(&trial.task);
            let of_trial: Vec<_> = std::iter::once(&tries.first)
                .chain(&tries.repaired)
                .filter_map(|transcript| self.question(scorer, case, transcript))
                .filter(|question| self.answer(question).is_none())
                .collect();
            Ok::<_, Error>(of_trial)
        };
        let mut questions = Vec::new();
        let mut seen = HashSet::new();
        run.each_finished(ScoringId::FROZEN, unanswered, |of_trial| {
            for question in of_trial {
                let is_new = seen.insert(question.hash.clone());
                if is_new {
                    questions.push(question);
                }
            }
            Ok(())
        })?;
        Ok(questions)
    }

    /// `controls` has the route to the judge. Returns why questions were left unasked: empty when
    /// none was.
    pub async fn ask(
        &self,
        run: &RunFile,
        lock: &Lock,
        questions: Vec<Question>,
        controls: Controls,
    ) -> Result<Vec<Stopped>, Error> {
        let model = &self.judge_prompt.judge().model;
        run.add_judge(lock, &self.judge_prompt.hash, &model.model)?;
        let launch = Launch::start(run, lock, std::slice::from_ref(model), controls)?;
        if let Some(caller) = launch.callers.first() {
            ask_all(caller, &self.judge_prompt, questions).await;
        }
        Ok(launch.finish())
    }
}

async fn ask_all(caller: &Arc<Caller>, judge_prompt: &Arc<JudgePrompt>, questions: Vec<Question>) {
    let calls = &caller.calls;
    let share = calls.shares.of(caller.index);
    let mut waiting = questions.into_iter();
    let mut running = JoinSet::new();
    let mut exhausted_in_a_row = 0;
    loop {
        while running.len() < share && !caller.is_stopped() {
            let Some(question) = waiting.next() else {
                break;
            };
            running.spawn(ask_one(caller.clone(), judge_prompt.clone(), question));
        }
        let Some(joined) = running.join_next().await else {
            return;
        };
        let outcome = unwind(joined);
        let is = if outcome.is_ok() {
            Status::Replied
        } else {
            Status::Error
        };
        match outcome {
            Err(Halt::Stopped) => continue,
            Err(Halt::Exhausted(exhaustion)) => {
                exhausted_in_a_row += 1;
                if exhausted_in_a_row >= FAILURES_OF_AN_OUTAGE && calls.limits.outage_s > 0.0 {
                    caller.stop_as_down(exhaustion.fault);
                }
            }
            _ => exhausted_in_a_row = 0,
        }
        calls.emit(Event::TrialEnded {
            was: Status::Pending,
            is,
        });
    }
}

async fn ask_one(
    caller: Arc<Caller>,
    judge_prompt: Arc<JudgePrompt>,
    question: Question,
) -> Result<StoredReply, Halt> {
    let request = Request {
        model: &caller.model,
        mode: judge_prompt.judge().output,
        schema: &judge_prompt.schema.value,
        tools: &[],
        messages: vec![judge_prompt.system(), &question.message],
        sampling: &caller.model.sampling(),
        occasion: None,
    };
    let subject = Subject::Question {
        judge: judge_prompt.hash.clone(),
        question: question.hash.clone(),
    };
    let call = caller.prepare(&request, subject, Purpose::Judge);
    caller.ask(call, caller.calls.limits.retries).await
}

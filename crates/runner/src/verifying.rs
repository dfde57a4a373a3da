//! A verifier at work: the pure scorer, joined with the verifier's commands and what a judge and reviewers said.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{
    Condition, Family, Layer, Repair, Ruling, Sandbox, Score, Task, ToolRecord, Transcript, Tries,
    Verifier,
};
use repeval_scorer::{Case, Judgement, Scorer};
use repeval_storage::{RunFile, Scoring};
use serde_json::json;

use crate::process::Program;
use crate::verifier_commands::VerifierProcess;
use crate::{Error, JudgeAnswers, ReadFile};

pub struct Verifying {
    scorer: Scorer,
    commands: Vec<VerifierProcess>,
    /// The judge's stored replies, and whether its findings count.
    judge_answers: Option<(JudgeAnswers, bool)>,
    /// By the trial's id.
    rulings: HashMap<String, Ruling>,
}

impl Verifying {
    pub fn new(
        verifier: Verifier,
        files: ReadFile<'_>,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        let owner = format!("the verifier `{}`", verifier.name);
        let commands = verifier.commands.iter().map(|entry| {
            let program =
                Program::prepare(&owner, &entry.command, Sandbox::None, files, allow_commands)?;
            Ok(VerifierProcess::new(program, entry.layer))
        });
        let commands = commands.collect::<Result<_, Error>>()?;
        Ok(Self {
            scorer: Scorer::new(verifier)
                .map_err(|error| Error::Setup(format!("{owner}: {error}")))?,
            commands,
            judge_answers: None,
            rulings: HashMap::new(),
        })
    }

    /// Judges as `scoring` did, but for its reviews, which are of trials that it has scored already.
    pub fn of_scoring(
        run: &RunFile,
        scoring: &Scoring,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        let verifying = Self::new(
            scoring.verifier.clone(),
            &|file| Ok(run.content(file)?),
            allow_commands,
        )?;
        match scoring
            .verifier
            .judge
            .as_ref()
            .zip(scoring.basis.judge.as_ref())
        {
            Some((judge, basis)) => {
                Ok(verifying.with_judge(JudgeAnswers::load(run, judge)?, basis.validated))
            }
            None => Ok(verifying),
        }
    }

    pub fn with_judge(self, judge_answers: JudgeAnswers, counts: bool) -> Self {
        Self {
            judge_answers: Some((judge_answers, counts)),
            ..self
        }
    }

    pub fn with_rulings(self, rulings: HashMap<String, Ruling>) -> Self {
        Self { rulings, ..self }
    }

    pub(crate) fn layers(&self, family: &Family, task: &Task) -> BTreeSet<Layer> {
        let mut layers = self.scorer.layers(family, task);
        layers.extend(
            self.judge_answers_for(family)
                .filter(|(_, counts)| *counts)
                .map(|_| Layer::Semantics),
        );
        layers
    }

    fn judge_answers_for(&self, family: &Family) -> Option<&(JudgeAnswers, bool)> {
        self.scorer
            .verifier()
            .judge_of(&family.name)
            .and(self.judge_answers.as_ref())
    }

    /// See [`Scorer::without_tasks`].
    pub fn without_tasks(self) -> Self {
        Self {
            scorer: self.scorer.without_tasks(),
            ..self
        }
    }

    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    pub fn score(&self, trial: &str, case: Case<'_>, transcript: &Transcript) -> Score {
        self.judge(trial, case, transcript).finish()
    }

    /// The first try's score, with whether the trial succeeds after repair if its condition has repairs.
    pub(crate) fn score_tries(
        &self,
        trial: &str,
        case: Case<'_>,
        condition: &Condition,
        tries: &Tries,
    ) -> Score {
        let mut first = self.judge(trial, case, &tries.first);
        self.rulings
            .get(trial)
            .into_iter()
            .for_each(|ruling| first.hear_review(ruling));
        let first = first.finish();
        let repaired = tries
            .repaired
            .as_ref()
            .map(|transcript| self.score(trial, case, transcript));
        let Score {
            verdicts, findings, ..
        } = repaired.as_ref().unwrap_or(&first);
        let succeeds =
            || verdicts.success_but_for(findings, |finding| finding.cause.repair() == Repair::Free);
        Score {
            success_repaired: (condition.repairs > 0).then(succeeds),
            ..first
        }
    }

    pub(crate) fn judge(
        &self,
        trial: &str,
        case: Case<'_>,
        transcript: &Transcript,
    ) -> Judgement<'_> {
        let mut judgement = self.scorer.judge(case, transcript);
        for (index, entry) in self.scorer.verifier().commands_of(&case.family.name) {
            let Some(output) = judgement
                .output()
                .filter(|_| judgement.applies(entry.layer))
            else {
                continue;
            };
            let question = json!({
                "trial": trial,
                "task": case.task.to_json(),
                "input": case.task.input,
                "expect": case.task.labels.expect,
                "output": output,
                "tool_calls": transcript.tool_calls.iter().map(ToolRecord::to_json).collect::<Vec<_>>(),
            });
            let command = &self.commands[index];
            match tokio::task::block_in_place(|| command.ask(trial, &question)) {
                Ok(findings) => judgement.add(findings),
                Err(reason) => judgement.could_not_check(entry.layer, &command.name(), &reason),
            }
        }
        if let Some((judge_answers, counts)) = self.judge_answers_for(case.family) {
            let question = judgement
                .output()
                .map(|output| judge_answers.judge_prompt.question(case, output));
            judgement.hear_judge(
                question.and_then(|question| judge_answers.answer(&question)?.ok()),
                *counts,
            );
        }
        judgement
    }
}

//! A verifier at work: the pure scorer, joined with the verifier's commands and with what a judge
//! and reviewers said.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{
    Condition, Family, Finding, Layer, Repair, Ruling, Sandbox, Score, Task, ToolRecord,
    Transcript, Tries, Verifier,
};
use repeval_scorer::{Case, Judgement, Scorer};
use repeval_storage::{RunFile, Scoring};
use serde_json::json;

use crate::error::Error;
use crate::judge::JudgeAnswers;
use crate::programs::{Program, ReadFile, VerifierProcess};

pub struct Verifying {
    scorer: Scorer,
    commands: Vec<VerifierProcess>,
    judge: Option<HeardJudge>,
    /// By the trial's id.
    rulings: HashMap<String, Ruling>,
    keeps_grades: bool,
}

struct HeardJudge {
    answers: JudgeAnswers,
    /// Its findings count only once it has met its bar.
    counts: bool,
}

impl Verifying {
    pub fn new(
        verifier: Verifier,
        files: ReadFile<'_>,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        let name = verifier.name.clone();
        let owner = format!("the verifier `{name}`");
        let mut commands = Vec::new();
        for entry in &verifier.commands {
            let program =
                Program::prepare(&owner, &entry.command, Sandbox::None, files, allow_commands)?;
            commands.push(VerifierProcess::new(program, entry.layer));
        }
        let scorer = Scorer::new(verifier).map_err(|problem| Error::Verifier { name, problem })?;
        Ok(Self {
            scorer,
            commands,
            judge: None,
            rulings: HashMap::new(),
            keeps_grades: true,
        })
    }

    /// Judges as `scoring` did, but for its reviews, which are of trials that it has scored
    /// already.
    pub fn of_scoring(
        run: &RunFile,
        scoring: &Scoring,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        let files: ReadFile<'_> = &|file| Ok(run.content(file)?);
        let verifying = Self::new(scoring.verifier.clone(), files, allow_commands)?;
        let (Some(judge), Some(basis)) = (&scoring.verifier.judge, &scoring.basis.judge) else {
            return Ok(verifying);
        };
        let answers = JudgeAnswers::load(run, judge)?;
        Ok(verifying.with_judge(answers, basis.validated))
    }

    pub fn with_judge(self, answers: JudgeAnswers, counts: bool) -> Self {
        let judge = Some(HeardJudge { answers, counts });
        Self { judge, ..self }
    }

    pub fn with_rulings(self, rulings: HashMap<String, Ruling>) -> Self {
        Self { rulings, ..self }
    }

    /// For later replies to `scoring`. One of an older scorer has no grades, and gains none for
    /// some of its trials alone.
    pub fn adding_to(self, scoring: &Scoring) -> Self {
        let keeps_grades = scoring.has_grades();
        Self {
            keeps_grades,
            ..self
        }
    }

    /// See [`Scorer::without_tasks`].
    pub fn without_tasks(self) -> Self {
        let scorer = self.scorer.without_tasks();
        Self { scorer, ..self }
    }

    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    pub fn score(&self, trial: &str, case: Case<'_>, transcript: &Transcript) -> Score {
        self.judge(trial, case, transcript).finish()
    }

    pub(super) fn layers(&self, family: &Family, task: &Task) -> BTreeSet<Layer> {
        let mut layers = self.scorer.layers(family, task);
        if self.judge_of(family).is_some_and(|judge| judge.counts) {
            layers.insert(Layer::Semantics);
        }
        layers
    }

    /// The first try's score, with whether the trial succeeds after repair if its condition has
    /// repairs.
    pub fn score_tries(
        &self,
        trial: &str,
        case: Case<'_>,
        condition: &Condition,
        tries: &Tries,
    ) -> Score {
        let mut judgement = self.judge(trial, case, &tries.first);
        if let Some(ruling) = self.rulings.get(trial) {
            judgement.hear_review(ruling);
        }
        let mut score = judgement.finish();
        if !self.keeps_grades {
            score.grades = Default::default();
        }
        if condition.repairs > 0 {
            let succeeds = match &tries.repaired {
                Some(last) => succeeds_once_mended(&self.score(trial, case, last)),
                None => succeeds_once_mended(&score),
            };
            score.success_repaired = Some(succeeds);
        }
        score
    }

    pub(crate) fn judge(
        &self,
        trial: &str,
        case: Case<'_>,
        transcript: &Transcript,
    ) -> Judgement<'_> {
        let mut judgement = self.scorer.judge(case, transcript);
        self.hear_commands(&mut judgement, trial, case, transcript);
        if let Some(judge) = &self.judge
            && self.scorer.judge_for(case).is_some()
        {
            let findings = judge.findings(case, &judgement);
            judgement.hear_judge(findings.as_deref(), judge.counts);
        }
        judgement
    }

    fn hear_commands(
        &self,
        judgement: &mut Judgement<'_>,
        trial: &str,
        case: Case<'_>,
        transcript: &Transcript,
    ) {
        for (index, entry) in self.scorer.verifier().commands_of(&case.family.name) {
            let Some(output) = judgement.output() else {
                return;
            };
            if !judgement.applies(entry.layer) {
                continue;
            }
            let tool_calls: Vec<_> = transcript
                .tool_calls
                .iter()
                .map(ToolRecord::to_json)
                .collect();
            let question = json!({
                "trial": trial,
                "task": case.task.to_json(),
                "input": case.task.input,
                "expect": case.task.labels.expect,
                "output": output,
                "tool_calls": tool_calls,
                "text": transcript.answer(),
            });
            let command = &self.commands[index];
            match tokio::task::block_in_place(|| command.ask(trial, &question)) {
                Ok(answer) => {
                    judgement.add(answer.findings);
                    if let Some(scores) = &answer.scores {
                        judgement.hear_scores(&command.name(), scores);
                    }
                }
                Err(error) => {
                    judgement.could_not_check(entry.layer, &command.name(), &error.to_string());
                }
            }
        }
    }

    fn judge_of(&self, family: &Family) -> Option<&HeardJudge> {
        self.scorer.verifier().judge_of(&family.name)?;
        self.judge.as_ref()
    }
}

impl HeardJudge {
    /// `None` where there is no output, or no usable reply about it.
    fn findings(&self, case: Case<'_>, judgement: &Judgement<'_>) -> Option<Vec<Finding>> {
        let question = self
            .answers
            .judge_prompt
            .question(case, judgement.output()?);
        let mut findings = self.answers.answer(&question)?.ok()?.to_vec();
        findings.retain(|finding| case.reaches(&finding.path));
        Some(findings)
    }
}

/// With what a program can mend without the model taken as mended.
fn succeeds_once_mended(score: &Score) -> bool {
    let is_free = |finding: &Finding| finding.cause.repair() == Repair::Free;
    score.verdicts.success_but_for(&score.findings, is_free)
}

//! A verifier at work: the pure scorer, joined with the verifier's commands.

use repeval_core::{Condition, Repair, Sandbox, Score, ToolRecord, Transcript, Tries, Verifier};
use repeval_scorer::{Case, Judgement, Scorer};
use serde_json::json;

use crate::process::Program;
use crate::verifier_commands::VerifierProcess;
use crate::{Error, ReadFile};

pub struct Verifying {
    scorer: Scorer,
    commands: Vec<VerifierProcess>,
}

impl Verifying {
    pub fn new(verifier: Verifier, files: ReadFile<'_>, allow_commands: bool) -> Result<Self, Error> {
        let owner = format!("the verifier `{}`", verifier.name);
        let commands = verifier.commands.iter().map(|entry| {
            let program = Program::prepare(&owner, &entry.command, Sandbox::None, files, allow_commands)?;
            Ok(VerifierProcess::new(program, entry.layer))
        });
        let commands = commands.collect::<Result<_, Error>>()?;
        Ok(Self { scorer: Scorer::new(verifier).map_err(|error| Error::Setup(format!("{owner}: {error}")))?, commands })
    }

    /// See [`Scorer::without_tasks`].
    pub fn without_tasks(self) -> Self {
        Self { scorer: self.scorer.without_tasks(), ..self }
    }

    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    pub fn score(&self, trial: &str, case: Case<'_>, transcript: &Transcript) -> Score {
        self.judge(trial, case, transcript).finish()
    }

    /// The first try's score, with whether the trial succeeds after repair if its condition has repairs.
    pub(crate) fn score_tries(&self, trial: &str, case: Case<'_>, condition: &Condition, tries: &Tries) -> Score {
        let first = self.score(trial, case, &tries.first);
        let repaired = tries.repaired.as_ref().map(|transcript| self.score(trial, case, transcript));
        let Score { verdicts, findings, .. } = repaired.as_ref().unwrap_or(&first);
        let succeeds = || verdicts.success_but_for(findings, |finding| finding.cause.repair() == Repair::Free);
        Score { success_repaired: (condition.repairs > 0).then(succeeds), ..first }
    }

    pub(crate) fn judge(&self, trial: &str, case: Case<'_>, transcript: &Transcript) -> Judgement<'_> {
        let mut judgement = self.scorer.judge(case, transcript);
        for (index, entry) in self.scorer.verifier().commands_of(&case.family.name) {
            let Some(output) = judgement.output().filter(|_| judgement.applies(entry.layer)) else { continue };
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
        judgement
    }
}

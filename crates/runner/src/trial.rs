//! One live trial: its conversation, from wherever its record ends, and then its scores.

use std::collections::VecDeque;

use repeval_core::{Ending, Message, Purpose, Reply, Status, Task, Tool, ToolRecord, Transcript};
use repeval_provider::{Fault, Request};
use repeval_scorer::Case;
use repeval_storage::{CallId, CallStart, Conclusion, Job};

use crate::caller::{Caller, Halt};
use crate::conversation::{Conversation, Party, Rules};
use crate::run::Shared;
use crate::{Event, Stopped};

/// A trial whose conversation is over, not yet scored.
pub(crate) struct Finished {
    job: Job,
    conclusion: Conclusion,
    transcript: Transcript,
}

struct Live<'a> {
    caller: &'a Caller,
    job: &'a Job,
    retries: u32,
    stored: VecDeque<(CallId, Reply)>,
    failed_attempts: u32,
    last_call: Option<CallId>,
}

pub(crate) async fn converse(caller: &Caller, mut job: Job, retries: u32) -> Result<Finished, Halt> {
    let shared = &*caller.shared;
    let history = std::mem::take(&mut job.history);
    let (family, contract) = shared.terms(&job)?;
    let rules = Rules {
        case: Case { family, task: &job.task, contract: &contract },
        mode: shared.experiment.condition_of(job.cell).output,
        toolbox: &shared.engine.toolbox,
        scorer: shared.engine.scorings[0].1.scorer(),
        max_turns: shared.experiment.max_turns,
        deliveries: 1,
    };
    let mut conversation = Conversation::new(rules, history.tool_calls);
    let mut live = Live {
        caller,
        job: &job,
        retries,
        stored: history.replies.into(),
        failed_attempts: history.failed_attempts,
        last_call: None,
    };
    let (conclusion, ending) = match (conversation.converse(&mut live).await, live.last_call) {
        (Ok(reply), Some(call)) => (Conclusion::Replied(call), Ending::Reply(reply.into())),
        (Err(Halt::Failed(fault)), _) => error(&fault),
        (outcome, _) => return Err(outcome.err().unwrap_or(Halt::Stopped)),
    };
    let transcript = conversation.transcript(ending);
    Ok(Finished { job, conclusion, transcript })
}

fn error(fault: &Fault) -> (Conclusion, Ending) {
    let (cause, message) = (fault.kind.cause(), fault.message.clone());
    (Conclusion::Error { cause, message: message.clone() }, Ending::Error { cause, message })
}

impl Finished {
    /// A trial that ran out of tries.
    pub(crate) fn failed(shared: &Shared, mut job: Job, fault: &Fault) -> Self {
        let (conclusion, ending) = error(fault);
        let mode = shared.experiment.condition_of(job.cell).output;
        let transcript = Transcript { mode, ending, tool_calls: std::mem::take(&mut job.history.tool_calls) };
        Self { job, conclusion, transcript }
    }

    /// Scores the trial under every scoring, and stores the scores with its status.
    pub(crate) async fn conclude(self, shared: &Shared) -> Result<(), Halt> {
        let Self { job, conclusion, transcript } = self;
        let (family, contract) = shared.terms(&job)?;
        let relabelled: Vec<_> =
            job.other_labels.iter().map(|labels| Task { labels: labels.clone(), ..job.task.clone() }).collect();
        let tasks = [&job.task].into_iter().chain(&relabelled);
        let scores = shared.engine.scorings.iter().zip(tasks).map(|((id, verifying), task)| {
            (*id, verifying.score(&job.id, Case { family, task, contract: &contract }, &transcript))
        });
        let scores = scores.collect();
        let is = if matches!(conclusion, Conclusion::Replied(_)) { Status::Replied } else { Status::Error };
        shared
            .writer
            .end_trial(job.position, conclusion, scores)
            .await
            .map_err(|error| shared.halt(Stopped::Storage(error.to_string())))?;
        shared.emit(Event::TrialEnded { was: job.status, is });
        Ok(())
    }
}

impl Party for Live<'_> {
    type Halt = Halt;

    async fn ask(&mut self, turn: u32, later: &[Message]) -> Result<Reply, Halt> {
        let (call, reply) = match self.stored.pop_front() {
            Some(stored) => stored,
            None => {
                let (job, model) = (self.job, self.caller.model());
                let request = Request {
                    model,
                    mode: self.caller.shared.experiment.condition_of(job.cell).output,
                    schema: &job.prompt.setup.schema.value,
                    tools: &job.prompt.setup.tools,
                    messages: job.prompt.messages().chain(later).collect(),
                    max_output_tokens: model.max_output_tokens,
                };
                let start = CallStart {
                    trial: job.position,
                    cell: job.cell,
                    family: job.task.family.clone(),
                    purpose: Purpose::Trial,
                    turn,
                    attempt: std::mem::take(&mut self.failed_attempts) + 1,
                    request: request.encode(),
                    allowance: None,
                };
                self.caller.ask(start, request.max_output_tokens, self.retries).await?
            }
        };
        self.last_call = Some(call);
        Ok(reply)
    }

    async fn record(&mut self, ordinal: usize, record: &ToolRecord) -> Result<(), Halt> {
        let shared = &self.caller.shared;
        shared.writer.tool_call(self.job.position, ordinal, record.clone()).await.map_err(|error| shared.halt_on(error))
    }

    async fn execute(&mut self, tool: &Tool, arguments: &str) -> Result<String, String> {
        let outcome = self.caller.shared.engine.tools.execute(tool, arguments, &self.job.id).await;
        // An unsandboxed tool can find a key by itself, and what it prints is stored and sent on.
        let clean =
            |text: String| self.caller.shared.redactors.iter().fold(text, |text, redactor| redactor.text(&text));
        outcome.map(clean).map_err(clean)
    }
}

//! One live trial's conversation, from wherever its record ends.

use std::collections::VecDeque;

use repeval_core::{
    Ending, Message, Occasion, Purpose, Reply, Sampling, Split, Tool, ToolRecord, Transcript, Tries,
};
use repeval_provider::{Fault, Request};
use repeval_storage::{CallId, Conclusion, StoredReply, StoredTrial, Subject};

use super::conversation::{Conversation, Execution, Party, Rules};
use super::finished::Finished;
use super::repair::{self, Again};
use super::shared::Trials;
use crate::calls::{Caller, Exhaustion, Halt, PreparedCall};

/// What becomes of a trial's next call.
pub(crate) enum NextCall {
    Made {
        retries: u32,
    },
    /// It is handed back, to go in a batch.
    Deferred,
    /// It went in a batch, and failed there.
    Failed(Fault),
}

/// How far a trial has come.
pub(crate) enum Advanced {
    Ended(Box<Ended>),
    /// This call must go in a batch first.
    Waits(Box<PreparedCall>),
    /// The run or the model has stopped, and the trial stays as it was.
    Stopped,
}

pub(crate) struct Ended {
    pub(crate) trial: Finished,
    /// If it ran out of tries, it stands only if that was no outage.
    pub(crate) exhaustion: Option<Exhaustion>,
}

/// A final reply: the first, or one that a repair asked for.
struct Try {
    call: CallId,
    transcript: Transcript,
}

struct Live<'a> {
    caller: &'a Caller,
    trials: &'a Trials,
    trial: &'a StoredTrial,
    next_call: NextCall,
    /// Replies from before a resume. Each stands in for its call.
    stored: VecDeque<StoredReply>,
    failed_attempts: u32,
    purpose: Purpose,
    sampling: Sampling,
    last_call: Option<CallId>,
    tries: Vec<Try>,
}

pub(crate) async fn advance(
    caller: &Caller,
    trials: &Trials,
    mut trial: StoredTrial,
    next_call: NextCall,
) -> Advanced {
    let history = std::mem::take(&mut trial.history);
    let Some(terms) = caller.calls.or_halt(trials.terms(&trial)) else {
        return Advanced::Stopped;
    };
    let rules = trials.rules(terms.case(&trial.task), trial.cell);
    let mut conversation = Conversation::new(rules, history.tool_calls);
    let mut live = Live {
        caller,
        trials,
        trial: &trial,
        next_call,
        stored: history.replies.into(),
        failed_attempts: history.failed_attempts,
        purpose: match trial.task.split {
            Split::Dev => Purpose::Preflight,
            Split::Test => Purpose::Trial,
        },
        sampling: trials
            .experiment
            .sampling_of(trial.cell)
            .for_repeat(trial.repeat),
        last_call: None,
        tries: Vec::new(),
    };

    let mut exhaustion = None;
    let fault = match live.converse_and_repair(&mut conversation, rules).await {
        Ok(()) => None,
        Err(Halt::Stopped) => return Advanced::Stopped,
        Err(Halt::Deferred(call)) => return Advanced::Waits(call),
        Err(Halt::Failed(fault)) => Some(fault),
        Err(Halt::Exhausted(exhausted)) => {
            let fault = exhausted.fault.clone();
            exhaustion = Some(exhausted);
            Some(fault)
        }
    };
    let mut tries = live.tries.into_iter();
    let trial = match (tries.next(), fault) {
        (Some(first), fault) => replied(trial, first, tries.last(), fault),
        (None, Some(fault)) => {
            let transcript = conversation.transcript(Ending::Error {
                cause: fault.kind.cause(),
                message: fault.message.clone(),
            });
            unanswered(trial, transcript, fault)
        }
        (None, None) => unreachable!("a conversation ends in a reply or a fault"),
    };
    Advanced::Ended(Box::new(Ended { trial, exhaustion }))
}

/// `repair_fault` kept a repair from being answered.
fn replied(
    trial: StoredTrial,
    first: Try,
    repaired: Option<Try>,
    repair_fault: Option<Fault>,
) -> Finished {
    Finished {
        trial,
        conclusion: Conclusion::Replied {
            call: first.call,
            answer_hash: first.transcript.answer_hash(),
            repaired_call: repaired.as_ref().map(|last| last.call),
            repair_error: repair_fault.map(|fault| fault.message),
        },
        tries: Tries {
            first: first.transcript,
            repaired: repaired.map(|last| last.transcript),
        },
        fault: None,
    }
}

fn unanswered(trial: StoredTrial, transcript: Transcript, fault: Fault) -> Finished {
    Finished {
        trial,
        conclusion: Conclusion::Error {
            cause: fault.kind.cause(),
            message: fault.message.clone(),
        },
        tries: Tries {
            first: transcript,
            repaired: None,
        },
        fault: Some(fault),
    }
}

impl Live<'_> {
    async fn converse_and_repair(
        &mut self,
        conversation: &mut Conversation<'_>,
        rules: Rules<'_>,
    ) -> Result<(), Halt> {
        loop {
            let reply = conversation.converse(self).await?;
            let call = self.last_call.expect("each reply comes from a call");
            let transcript = conversation.transcript(Ending::Reply(reply.clone().into()));
            let again = self.repair(rules, &transcript);
            self.tries.push(Try { call, transcript });
            match again {
                None => return Ok(()),
                Some(Again::WithMoreTokens) => {
                    let cap = &mut self.sampling.max_output_tokens;
                    *cap = cap.saturating_mul(2);
                }
                Some(Again::WithMessage(message)) => conversation.object_to(reply, message),
            }
            self.purpose = Purpose::Repair;
        }
    }

    fn repair(&self, rules: Rules<'_>, transcript: &Transcript) -> Option<Again> {
        let condition = self.trials.experiment.condition_of(self.trial.cell);
        let is_preflight = self.purpose == Purpose::Preflight;
        if is_preflight || self.tries.len() >= condition.repairs as usize {
            return None;
        }
        // Judging may be slow, and this thread also reads sockets.
        tokio::task::block_in_place(|| {
            repair::decide(
                rules.scorer,
                rules.case,
                transcript,
                &condition.repair_prompt,
            )
        })
    }

    fn prepare(&self, later: &[Message]) -> PreparedCall {
        let trial = self.trial;
        let setup = &trial.prompt.setup;
        let schema = trial.adapted_schema.as_ref().unwrap_or(&setup.schema);
        let request = Request {
            model: &self.caller.model,
            mode: self.trials.experiment.cells[trial.cell].output,
            schema: &schema.value,
            tools: &setup.tools,
            messages: trial.prompt.messages().chain(later).collect(),
            sampling: &self.sampling,
            occasion: Some(Occasion {
                trial: &trial.id,
                task: &trial.task,
                repeat: trial.repeat,
                condition: self.trials.experiment.condition_of(trial.cell),
            }),
        };
        let subject = Subject::Trial {
            position: trial.position,
            cell: trial.cell,
            family: trial.task.family.clone(),
        };
        self.caller.prepare(&request, subject, self.purpose)
    }

    async fn call(&mut self, turn: u32, later: &[Message]) -> Result<StoredReply, Halt> {
        let mut call = self.prepare(later);
        call.start.turn = turn;
        call.start.attempt += std::mem::take(&mut self.failed_attempts);
        // Only a trial's first call can be the test of an outage, which is made without retries.
        let later_calls = NextCall::Made {
            retries: self.caller.calls.limits.retries,
        };
        match std::mem::replace(&mut self.next_call, later_calls) {
            NextCall::Made { retries } => self.caller.ask(call, retries).await,
            NextCall::Deferred => Err(Halt::Deferred(call.into())),
            NextCall::Failed(fault) => Err(Halt::Failed(fault)),
        }
    }
}

impl Party for Live<'_> {
    type Halt = Halt;

    async fn ask(&mut self, turn: u32, later: &[Message]) -> Result<Reply, Halt> {
        let answered = match self.stored.pop_front() {
            Some(stored) => stored,
            None => self.call(turn, later).await?,
        };
        self.last_call = Some(answered.call);
        Ok(answered.reply)
    }

    async fn record(&mut self, ordinal: usize, record: &ToolRecord) -> Result<(), Halt> {
        let calls = &self.caller.calls;
        let stored = calls
            .writer
            .tool_call(self.trial.position, ordinal, record.clone())
            .await;
        calls.or_halt(stored).ok_or(Halt::Stopped)
    }

    async fn execute(&mut self, tool: &Tool, arguments: &str) -> Execution {
        self.trials.execute(tool, arguments, &self.trial.id).await
    }
}

//! One live trial: its conversation, from wherever its record ends, and then its scores.

use std::collections::VecDeque;

use repeval_core::{
    Ending, Message, Purpose, Reply, Split, Status, Task, Tool, ToolRecord, Transcript, Tries,
};
use repeval_provider::{Fault, Request};
use repeval_scorer::Case;
use repeval_storage::{CallId, Conclusion, Position, StoredTrial, Subject};

use crate::Event;
use crate::caller::{Caller, Halt, PreparedCall};
use crate::conversation::{Conversation, Party, Rules};
use crate::repair::{self, Again};
use crate::shared::Shared;

/// A trial whose conversation is over, not yet scored.
pub(crate) struct Finished {
    trial: StoredTrial,
    conclusion: Conclusion,
    tries: Tries,
}

/// A trial, and the transient fault that it ran out of tries on, if it did. It then stands only if that was no outage.
pub(crate) type Ended = (Finished, Option<Exhaustion>);

pub(crate) struct Exhaustion {
    pub(crate) fault: Fault,
    /// The number of the call that the failures began with.
    pub(crate) first_failure: u64,
}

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

pub(crate) enum Advanced {
    Ended(Box<Ended>),
    Waits(Box<PreparedCall>),
}

struct Live<'a> {
    caller: &'a Caller,
    trial: &'a StoredTrial,
    next_call: NextCall,
    replies: VecDeque<(CallId, Reply)>,
    failed_attempts: u32,
    purpose: Purpose,
    max_output_tokens: u32,
    last_call: Option<CallId>,
}

/// `None` when the run or the model has stopped, and the trial stays as it was.
pub(crate) async fn converse(
    caller: &Caller,
    mut trial: StoredTrial,
    next_call: NextCall,
) -> Option<Advanced> {
    let (shared, history) = (&*caller.shared, std::mem::take(&mut trial.history));
    let (family, contract) = shared.terms(&trial)?;
    let (case, scorer) = (
        Case {
            family,
            task: &trial.task,
            contract: &contract,
        },
        shared.runner.scorings[0].1.scorer(),
    );
    let (mode, condition) = (
        shared.experiment.cells[trial.cell].output,
        shared.experiment.condition_of(trial.cell),
    );
    let rules = Rules {
        case,
        mode,
        toolbox: &shared.runner.toolbox,
        scorer,
        max_turns: shared.experiment.max_turns,
        deliveries: 1,
    };
    let mut conversation = Conversation::new(rules, history.tool_calls);
    let is_preflight = trial.task.split == Split::Dev;
    let mut live = Live {
        caller,
        trial: &trial,
        next_call,
        replies: history.replies.into(),
        failed_attempts: history.failed_attempts,
        purpose: if is_preflight {
            Purpose::Preflight
        } else {
            Purpose::Trial
        },
        max_output_tokens: caller.model().max_output_tokens,
        last_call: None,
    };

    let mut replies = Vec::<(CallId, Transcript)>::new();
    let halt = loop {
        let reply = match conversation.converse(&mut live).await {
            Ok(reply) => reply,
            Err(halt) => break Some(halt),
        };
        let transcript = conversation.transcript(Ending::Reply(reply.clone().into()));
        let may_repair = !is_preflight && replies.len() < condition.repairs as usize;
        let again = may_repair
            .then(|| repair::decide(scorer, case, &transcript, &condition.repair_prompt))
            .flatten();
        replies.push((live.last_call?, transcript));
        match again {
            None => break None,
            Some(Again::WithMoreTokens) => {
                live.max_output_tokens = live.max_output_tokens.saturating_mul(2)
            }
            Some(Again::WithMessage(message)) => conversation.object_to(reply, message),
        }
        live.purpose = Purpose::Repair;
    };
    let (fault, exhaustion) = match halt {
        None => (None, None),
        Some(Halt::Stopped) => return None,
        Some(Halt::Deferred(call)) => return Some(Advanced::Waits(call)),
        Some(Halt::Failed(fault)) => (Some(fault), None),
        Some(Halt::Exhausted {
            fault,
            first_failure,
        }) => (
            Some(fault.clone()),
            Some(Exhaustion {
                fault,
                first_failure,
            }),
        ),
    };

    let mut replies = replies.into_iter();
    let (conclusion, tries) = match replies.next() {
        Some((call, first)) => {
            let (repaired_call, repaired) = replies.last().unzip();
            let (answer_hash, repair_error) =
                (first.answer_hash(), fault.map(|fault| fault.message));
            (
                Conclusion::Replied {
                    call,
                    answer_hash,
                    repaired_call,
                    repair_error,
                },
                Tries { first, repaired },
            )
        }
        None => {
            let Fault { kind, message, .. } = fault?;
            let first = conversation.transcript(Ending::Error {
                cause: kind.cause(),
                message: message.clone(),
            });
            (
                Conclusion::Error {
                    cause: kind.cause(),
                    message,
                },
                Tries {
                    first,
                    repaired: None,
                },
            )
        }
    };
    Some(Advanced::Ended(
        (
            Finished {
                trial,
                conclusion,
                tries,
            },
            exhaustion,
        )
            .into(),
    ))
}

impl Finished {
    pub(crate) fn position(&self) -> Position {
        self.trial.position
    }

    /// It had ended once, and this was a second try.
    pub(crate) fn is_retry(&self) -> bool {
        self.trial.status != Status::Pending
    }

    /// Scores the trial under every scoring, and stores the scores with its status.
    pub(crate) async fn conclude(self, shared: &Shared) {
        let Self {
            trial,
            conclusion,
            tries,
        } = self;
        let Some((family, contract)) = shared.terms(&trial) else {
            return;
        };
        let relabelled: Vec<_> = trial
            .other_labels
            .iter()
            .map(|labels| Task {
                labels: labels.clone(),
                ..trial.task.clone()
            })
            .collect();
        let (tasks, condition) = (
            [&trial.task].into_iter().chain(&relabelled),
            shared.experiment.condition_of(trial.cell),
        );
        let scores = shared
            .runner
            .scorings
            .iter()
            .zip(tasks)
            .map(|((id, verifying), task)| {
                (
                    *id,
                    verifying.score_tries(
                        &trial.id,
                        Case {
                            family,
                            task,
                            contract: &contract,
                        },
                        condition,
                        &tries,
                    ),
                )
            });
        let scores = scores.collect();
        let is = if matches!(conclusion, Conclusion::Replied { .. }) {
            Status::Replied
        } else {
            Status::Error
        };
        match shared
            .writer
            .end_trial(trial.position, conclusion, scores)
            .await
        {
            Ok(()) if trial.task.split == Split::Dev => {}
            Ok(()) => shared.emit(Event::TrialEnded {
                was: trial.status,
                is,
            }),
            Err(error) => drop(shared.halt_on(error)),
        }
    }
}

impl Party for Live<'_> {
    type Halt = Halt;

    async fn ask(&mut self, turn: u32, later: &[Message]) -> Result<Reply, Halt> {
        let (call, reply) = match self.replies.pop_front() {
            Some(stored) => stored,
            None => {
                let (trial, setup) = (self.trial, &self.trial.prompt.setup);
                let request = Request {
                    model: self.caller.model(),
                    mode: self.caller.shared.experiment.cells[trial.cell].output,
                    schema: &trial.adapted_schema.as_ref().unwrap_or(&setup.schema).value,
                    tools: &setup.tools,
                    messages: trial.prompt.messages().chain(later).collect(),
                    max_output_tokens: self.max_output_tokens,
                };
                let subject = Subject::Trial {
                    position: trial.position,
                    cell: trial.cell,
                    family: trial.task.family.clone(),
                };
                let call = PreparedCall::new(
                    &request,
                    subject,
                    self.purpose,
                    turn,
                    std::mem::take(&mut self.failed_attempts) + 1,
                );
                // Only the first call of a trial can be the test of an outage, which is made without retries.
                let later_calls = NextCall::Made {
                    retries: self.caller.shared.limits.retries,
                };
                match std::mem::replace(&mut self.next_call, later_calls) {
                    NextCall::Made { retries } => self.caller.ask(call, retries).await?,
                    NextCall::Deferred => return Err(Halt::Deferred(call.into())),
                    NextCall::Failed(fault) => return Err(Halt::Failed(fault)),
                }
            }
        };
        self.last_call = Some(call);
        Ok(reply)
    }

    async fn record(&mut self, ordinal: usize, record: &ToolRecord) -> Result<(), Halt> {
        let shared = &self.caller.shared;
        shared
            .writer
            .tool_call(self.trial.position, ordinal, record.clone())
            .await
            .map_err(|error| shared.halt_on(error))
    }

    async fn execute(&mut self, tool: &Tool, arguments: &str) -> Result<String, String> {
        let outcome = self
            .caller
            .shared
            .runner
            .tools
            .execute(tool, arguments, &self.trial.id)
            .await;
        // An unsandboxed tool can find a key by itself, and what it prints is stored and sent on.
        let clean = |text: String| {
            self.caller
                .shared
                .redactors
                .iter()
                .fold(text, |text, redactor| redactor.text(&text))
        };
        outcome.map(clean).map_err(clean)
    }
}

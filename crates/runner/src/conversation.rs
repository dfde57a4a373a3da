//! The tool loop. It is the same for a live trial, one that resumes from its record, and a fixture.

use repeval_core::{
    Ending, Message, OutputMode, Part, Reply, Role, Tool, ToolCall, ToolRecord, Transcript,
};
use repeval_scorer::{Admission, Case, Scorer, Toolbox};

/// The world outside the loop: the model, the tools, the record.
pub(crate) trait Party {
    type Halt;

    /// `later` are the messages after the prompt.
    async fn ask(&mut self, turn: u32, later: &[Message]) -> Result<Reply, Self::Halt>;

    async fn record(&mut self, ordinal: usize, record: &ToolRecord) -> Result<(), Self::Halt>;

    /// What the tool printed, or why it failed.
    async fn execute(&mut self, tool: &Tool, arguments: &str) -> Result<String, String>;
}

pub(crate) struct Rules<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) mode: OutputMode,
    pub(crate) toolbox: &'a Toolbox,
    /// The frozen verifier, which says what wrappers a delivery may come in.
    pub(crate) scorer: &'a Scorer,
    pub(crate) max_turns: u32,
    pub(crate) deliveries: u32,
}

pub(crate) struct Conversation<'a> {
    rules: Rules<'a>,
    later: Vec<Message>,
    /// The results of calls that came with the final reply.
    unsent_results: Vec<Part>,
    turn: u32,
    records: Vec<ToolRecord>,
    /// Records from before a resume. Each stands in for its call, which is never executed again.
    stored: std::vec::IntoIter<ToolRecord>,
}

impl<'a> Conversation<'a> {
    pub(crate) fn new(rules: Rules<'a>, stored: Vec<ToolRecord>) -> Self {
        Self {
            rules,
            later: Vec::new(),
            unsent_results: Vec::new(),
            turn: 0,
            records: Vec::new(),
            stored: stored.into_iter(),
        }
    }

    /// Goes on to the model's final reply, and delivers it.
    pub(crate) async fn converse<P: Party>(&mut self, party: &mut P) -> Result<Reply, P::Halt> {
        let Rules {
            case,
            mode,
            toolbox,
            max_turns,
            ..
        } = self.rules;
        let offers_tools = !case.task.tools_withheld && !case.family.tools.is_empty();
        let last_turn = self.turn + max_turns;
        loop {
            self.turn += 1;
            let (turn, reply) = (self.turn, party.ask(self.turn, &self.later).await?);
            let goes_on = offers_tools
                && reply.work_calls(mode).next().is_some()
                && reply.answer_calls(mode).next().is_none();
            let is_out_of_turns = goes_on && turn >= last_turn;
            let mut results = Vec::new();
            for call in reply.work_calls(mode) {
                let admit = |earlier: &[ToolRecord]| match is_out_of_turns {
                    true => Toolbox::out_of_turns(turn, call),
                    false => toolbox.admit(case.family, case.task, turn, call, earlier),
                };
                let ToolRecord {
                    result, is_error, ..
                } = self.pass_gate(party, admit).await?;
                results.push(Part::ToolResult {
                    call_id: call.id.clone(),
                    name: call.name.clone(),
                    content: result,
                    is_error,
                });
            }
            if !goes_on {
                self.deliver(party, &reply).await?;
            }
            if is_out_of_turns || !goes_on {
                self.unsent_results = results;
                return Ok(reply);
            }
            self.later.push(Message {
                role: Role::Assistant,
                parts: reply.echo.into_iter().map(Part::Echo).collect(),
            });
            self.later.push(Message {
                role: Role::Tool,
                parts: results,
            });
        }
    }

    /// Tells the model what is wrong with its final `reply`, so that the conversation can go on.
    pub(crate) fn object_to(&mut self, reply: Reply, message: String) {
        let rejection = |call: &ToolCall| Part::ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: message.clone(),
            is_error: true,
        };
        let rejections: Vec<_> = reply.answer_calls(self.rules.mode).map(rejection).collect();
        let is_told = !rejections.is_empty();
        match reply.echo {
            Some(turn) => {
                self.later.push(Message {
                    role: Role::Assistant,
                    parts: vec![Part::Echo(turn)],
                });
                self.later.push(Message {
                    role: Role::Tool,
                    parts: self.unsent_results.drain(..).chain(rejections).collect(),
                });
            }
            // Some APIs refuse an empty turn.
            None if reply.text.trim().is_empty() => {}
            None => self.later.push(Message::text(Role::Assistant, reply.text)),
        }
        if !is_told {
            self.later.push(Message::text(Role::User, message));
        }
    }

    async fn deliver<P: Party>(&mut self, party: &mut P, reply: &Reply) -> Result<(), P::Halt> {
        let (
            Rules {
                case,
                mode,
                toolbox,
                scorer,
                deliveries,
                ..
            },
            turn,
        ) = (&self.rules, self.turn);
        let Some(tool) = case.family.deliver.as_ref().filter(|_| reply.is_whole()) else {
            return Ok(());
        };
        let (output, task, toolbox) = (
            scorer.deliverable(case.contract, reply, *mode),
            case.task,
            *toolbox,
        );
        for _ in 0..*deliveries {
            self.pass_gate(party, |earlier| {
                toolbox.deliver(tool, task, turn, output.clone(), earlier)
            })
            .await?;
        }
        Ok(())
    }

    async fn pass_gate<P: Party>(
        &mut self,
        party: &mut P,
        admit: impl FnOnce(&[ToolRecord]) -> Admission<'a>,
    ) -> Result<ToolRecord, P::Halt> {
        let ordinal = self.records.len();
        let record = match self.stored.next().ok_or_else(|| admit(&self.records)) {
            Ok(stored) => stored,
            Err(Admission::Settled(record)) => {
                party.record(ordinal, &record).await.map(|()| record)?
            }
            Err(Admission::Execute { record, tool }) => {
                // On record as unknown first, so that a crash can never lead to a second execution.
                party.record(ordinal, &record).await?;
                let outcome = party.execute(tool, &record.call.arguments).await;
                let is_error = outcome.is_err();
                let result = outcome.unwrap_or_else(|reason| repeval_scorer::error_result(&reason));
                let record = ToolRecord {
                    executed: Some(true),
                    result,
                    is_error,
                    ..record
                };
                party.record(ordinal, &record).await.map(|()| record)?
            }
        };
        self.records.push(record.clone());
        Ok(record)
    }

    pub(crate) fn transcript(&self, ending: Ending) -> Transcript {
        Transcript::up_to(self.turn, self.rules.mode, ending, &self.records)
    }
}

//! The tool loop. It is the same for a live trial, one that resumes from its record, and a fixture.

use std::borrow::Cow;

use repeval_core::{
    Ending, Message, OutputMode, Part, Reply, Role, Tool, ToolCall, ToolCalling, ToolRecord,
    Transcript,
};
use repeval_scorer::{Admission, Case, Scorer, Toolbox};
use tokio::task::block_in_place;

/// The world outside the loop: the model, the tools, the record.
pub(crate) trait Party {
    type Halt;

    /// `later` are the messages after the prompt.
    async fn ask(&mut self, turn: u32, later: &[Message]) -> Result<Reply, Self::Halt>;

    async fn record(&mut self, ordinal: usize, record: &ToolRecord) -> Result<(), Self::Halt>;

    async fn execute(&mut self, tool: &Tool, arguments: &str) -> Execution;
}

/// What came of running a tool, in words for the model.
pub(crate) enum Execution {
    Printed(String),
    Failed(String),
}

#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) mode: OutputMode,
    pub(crate) toolbox: &'a Toolbox,
    /// The frozen verifier, which says what wrappers a delivery may come in.
    pub(crate) scorer: &'a Scorer,
    pub(crate) max_turns: u32,
    pub(crate) deliveries: u32,
    /// An application runs its own tools, so its calls come with its answer, and are only judged.
    pub(crate) calls_are_reported: bool,
}

pub(crate) struct Conversation<'a> {
    rules: Rules<'a>,
    later: Vec<Message>,
    /// The results of the latest reply's calls, which the model has not seen yet.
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
        let last_turn = self.turn + self.rules.max_turns;
        loop {
            self.turn += 1;
            let mut reply = party.ask(self.turn, &self.later).await?;
            if let Cow::Owned(with_calls) = self.rules.case.with_written_calls(&reply) {
                reply = with_calls;
            }
            let is_final = self.rules.calls_are_reported || !self.waits_for_tools(&reply);
            let is_out_of_turns = !is_final && self.turn >= last_turn;
            self.answer_calls(party, &reply, is_out_of_turns).await?;
            if is_final {
                self.deliver(party, &reply).await?;
            }
            if is_final || is_out_of_turns {
                return Ok(reply);
            }
            if self.has_native_calls() {
                self.send_results(reply.echo);
            } else {
                self.send_as_text(reply, None);
            }
        }
    }

    /// Tells the model what is wrong with its final `reply`, so that the conversation can go on.
    pub(crate) fn object_to(&mut self, reply: Reply, message: String) {
        if !self.has_native_calls() {
            return self.send_as_text(reply, Some(message));
        }
        if self.rules.calls_are_reported {
            self.unsent_results.clear();
            return self.send_as_text(reply, Some(message));
        }
        let mut is_told = false;
        for call in reply.answer_calls(self.rules.mode) {
            let rejection = tool_result(call, message.clone(), true);
            self.unsent_results.push(rejection);
            is_told = true;
        }
        if reply.echo.is_some() {
            self.send_results(reply.echo);
        } else if !reply.text.trim().is_empty() {
            // An empty turn is left out, since some APIs refuse one.
            self.later.push(Message::text(Role::Assistant, reply.text));
        }
        if !is_told {
            self.later.push(Message::text(Role::User, message));
        }
    }

    pub(crate) fn transcript(&self, ending: Ending) -> Transcript {
        Transcript::up_to(self.turn, self.rules.mode, ending, &self.records)
    }

    fn has_native_calls(&self) -> bool {
        self.rules.case.form.tool_calling.is_native()
    }

    fn waits_for_tools(&self, reply: &Reply) -> bool {
        let Rules { case, mode, .. } = self.rules;
        let offers_tools = !case.task.tools_withheld && !case.family.tools.is_empty();
        let calls_a_tool = reply.work_calls(mode).next().is_some();
        let gives_the_answer = reply.answer_calls(mode).next().is_some();
        offers_tools && calls_a_tool && !gives_the_answer
    }

    async fn answer_calls<P: Party>(
        &mut self,
        party: &mut P,
        reply: &Reply,
        is_out_of_turns: bool,
    ) -> Result<(), P::Halt> {
        let Rules {
            case,
            mode,
            toolbox,
            calls_are_reported,
            ..
        } = self.rules;
        let turn = self.turn;
        self.unsent_results.clear();
        for call in reply.work_calls(mode) {
            let admit = |earlier: &[ToolRecord]| {
                if is_out_of_turns {
                    return Toolbox::out_of_turns(turn, call);
                }
                let admission = toolbox.admit(case.family, case.task, turn, call, earlier);
                if calls_are_reported {
                    return admission.only_reported();
                }
                admission
            };
            let record = self.pass_gate(party, admit).await?;
            let result = tool_result(call, record.result, record.is_error);
            self.unsent_results.push(result);
        }
        Ok(())
    }

    /// `echo` is the model's own turn, which must come before the results of its calls.
    fn send_results(&mut self, echo: Option<serde_json::Value>) {
        self.later.push(Message {
            role: Role::Assistant,
            parts: echo.into_iter().map(Part::Echo).collect(),
        });
        self.later.push(Message {
            role: Role::Tool,
            parts: std::mem::take(&mut self.unsent_results),
        });
    }

    /// Under prompted calls: the model's turn, and then one message with the results of its calls
    /// and any `objection`.
    fn send_as_text(&mut self, reply: Reply, objection: Option<String>) {
        let said = as_written(reply);
        if !said.trim().is_empty() {
            self.later.push(Message::text(Role::Assistant, said));
        }
        let mut told = Vec::new();
        for result in std::mem::take(&mut self.unsent_results) {
            if let Part::ToolResult { name, content, .. } = result {
                told.push(ToolCalling::written_result(&name, &content));
            }
        }
        told.extend(objection);
        self.later.push(Message::text(Role::User, told.join("\n")));
    }

    async fn deliver<P: Party>(&mut self, party: &mut P, reply: &Reply) -> Result<(), P::Halt> {
        let Rules {
            case,
            mode,
            toolbox,
            scorer,
            deliveries,
            ..
        } = self.rules;
        let Some(tool) = &case.family.deliver else {
            return Ok(());
        };
        if !reply.is_whole() {
            return Ok(());
        }
        let output = block_in_place(|| scorer.deliverable(case.contract, reply, mode));
        let turn = self.turn;
        for _ in 0..deliveries {
            let admit = |earlier: &[ToolRecord]| {
                toolbox.deliver(tool, case.task, turn, output.clone(), earlier)
            };
            self.pass_gate(party, admit).await?;
        }
        Ok(())
    }

    async fn pass_gate<P: Party>(
        &mut self,
        party: &mut P,
        admit: impl FnOnce(&[ToolRecord]) -> Admission<'a>,
    ) -> Result<ToolRecord, P::Halt> {
        let record = match self.stored.next() {
            Some(stored) => stored,
            None => {
                // The gate's checks may be slow, and this thread also reads sockets.
                let admission = block_in_place(|| admit(&self.records));
                carry_out(party, self.records.len(), admission).await?
            }
        };
        self.records.push(record.clone());
        Ok(record)
    }
}

async fn carry_out<P: Party>(
    party: &mut P,
    ordinal: usize,
    admission: Admission<'_>,
) -> Result<ToolRecord, P::Halt> {
    let record = match admission {
        Admission::Settled(record) => record,
        Admission::Execute { mut record, tool } => {
            // On record as unknown first, so that a crash can never lead to a second execution.
            party.record(ordinal, &record).await?;
            let execution = party.execute(tool, &record.call.arguments).await;
            record.executed = Some(true);
            record.is_error = matches!(execution, Execution::Failed(_));
            record.result = match execution {
                Execution::Printed(output) => output,
                Execution::Failed(reason) => repeval_scorer::error_result(&reason),
            };
            record
        }
    };
    party.record(ordinal, &record).await?;
    Ok(record)
}

/// A server may take the calls out of the text though it was sent no tools. They are put back.
fn as_written(reply: Reply) -> String {
    let mut text = reply.text;
    if reply.echo.is_some() {
        text.extend(reply.tool_calls.iter().map(ToolCalling::written_call));
    }
    text
}

fn tool_result(call: &ToolCall, content: String, is_error: bool) -> Part {
    Part::ToolResult {
        call_id: call.id.clone(),
        name: call.name.clone(),
        content,
        is_error,
    }
}

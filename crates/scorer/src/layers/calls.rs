//! Under `tool_calls`: judges a reply's calls as its output, `[{name, arguments}]`.
//!
//! Structure is then the arguments' shape, protocol is which calls were made, and semantics is the
//! arguments' values.

use std::collections::HashSet;

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Function, Layer, Reply, ToolCall, Transcript, json};
use serde_json::{Value, json};

use super::declining::failure_to_decline;
use super::protocol::MAX_TOOL_NAME_CHARS;
use crate::contract::Parameters;
use crate::{Case, Contract, Judgement, Scorer};

/// A part of the output, with the faults that were found in reading it.
struct Read {
    value: Value,
    faults: Vec<Finding>,
}

impl Scorer {
    pub(crate) fn judge_calls<'a>(
        &'a self,
        case: Case<'_>,
        transcript: &Transcript,
        reply: &Reply,
        judgement: &mut Judgement<'a>,
    ) {
        let functions = &case.task.extras.functions;
        self.compile_called(&reply.tool_calls, functions, judgement);
        let Read {
            value: mut output,
            faults,
        } = read_calls(&reply.tool_calls, functions, &judgement.parameters);
        judgement.breaks_schema = self.breaks_schema(&faults);
        judgement.add(faults.iter().cloned());
        judgement.output_text = Some(output.to_string());
        self.default_arguments(&mut output, judgement);

        let branch = self.stated_branch(case, &output, transcript, judgement);
        self.judge_decision(case, branch, judgement);
        judgement.output = Some(output);
        self.judge_content(case, transcript, judgement);

        if judgement.has_given_up {
            judgement.unscored.insert(Layer::Protocol);
        }

        // One fault counts once.
        let consequences: HashSet<_> = faults.iter().filter_map(consequence).collect();
        let findings = &mut judgement.findings;
        findings.retain(|finding| !consequences.contains(&(finding.cause, &*finding.path)));
        // What was not called, or cannot be read, has no values to judge.
        let lacks_values = findings
            .iter()
            .any(|finding| matches!(finding.cause, Cause::MissingCall | Cause::NotJson));
        if lacks_values {
            judgement.unscored.insert(Layer::Semantics);
        } else if reply.tool_calls.is_empty() && !reply.malformed {
            judgement.add(failure_to_decline(&reply.text, functions));
        }
    }

    fn compile_called(
        &self,
        calls: &[ToolCall],
        functions: &[Function],
        judgement: &mut Judgement<'_>,
    ) {
        for function in functions {
            if !calls.iter().any(|call| call.name == function.wire_name) {
                continue;
            }
            let name = &function.spec.name;
            match self.parameter_contracts.of_value(&function.spec.parameters) {
                Ok(contract) => {
                    judgement.parameters.insert(name.clone(), contract);
                }
                Err(error) => {
                    let message = format!("the function's parameters are no schema: {error}");
                    judgement.could_not_check(Layer::Structure, name, &message);
                }
            }
        }
    }

    fn default_arguments(&self, calls: &mut Value, judgement: &mut Judgement<'_>) {
        if !self.verifier.apply_defaults {
            return;
        }
        for (index, call) in calls.as_array_mut().into_iter().flatten().enumerate() {
            let name = call["name"].as_str().unwrap_or_default();
            if let Some(contract) = judgement.parameters.get(name).cloned() {
                let path = format!("/{index}/arguments");
                judgement.fill_defaults(&contract, &mut call["arguments"], &path);
            }
        }
    }
}

/// Each call has its function's own name again, in place of the one that was sent.
fn read_calls(calls: &[ToolCall], functions: &[Function], parameters: &Parameters) -> Read {
    let mut items = Vec::new();
    let mut faults = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        let function = functions
            .iter()
            .find(|function| function.wire_name == call.name);
        let contract = function.and_then(|function| parameters.get(&function.spec.name));
        let arguments = read_arguments(call, contract.map(AsRef::as_ref));
        for fault in arguments.faults {
            let path = format!("/{index}/arguments{}", fault.path);
            faults.push(Finding { path, ..fault });
        }
        if function.is_none() {
            faults.push(unknown_tool(call, index));
        }

        let name = function.map_or(&call.name, |function| &function.spec.name);
        let mut item = json!({ "name": name });
        // Inside `json!`, the arguments would be copied.
        item["arguments"] = arguments.value;
        items.push(item);
    }
    Read {
        value: items.into(),
        faults,
    }
}

/// The faults' paths start at the arguments. Arguments that are not JSON stay text.
fn read_arguments(call: &ToolCall, contract: Option<&Contract>) -> Read {
    let parsed = match json::parse(call.arguments_or_none()) {
        Ok(parsed) => parsed,
        Err(error) => {
            let message = format!("the arguments cannot be read: {error}");
            return Read {
                value: call.arguments.as_str().into(),
                faults: vec![Finding::new(Cause::NotJson, "", message)],
            };
        }
    };
    let mut value = parsed.value;
    let mut faults = Vec::new();
    for path in parsed.duplicates {
        faults.push(Finding::new(
            Cause::DuplicateKey,
            path,
            "the key is given again",
        ));
    }
    if let Some(contract) = contract {
        faults.extend(contract.settle(&mut value));
    }
    Read { value, faults }
}

fn unknown_tool(call: &ToolCall, index: usize) -> Finding {
    let name = excerpt(&call.name, MAX_TOOL_NAME_CHARS);
    let message = format!("no tool `{name}` was offered");
    Finding::new(Cause::UnknownTool, format!("/{index}"), message)
}

/// The cause and the path of a finding from the labels that would say only what `fault` has said.
fn consequence(fault: &Finding) -> Option<(Cause, &str)> {
    let cause = match fault.cause {
        Cause::UnknownTool => Cause::ExtraCall,
        Cause::NotJson => Cause::WrongValue,
        _ => return None,
    };
    Some((cause, &fault.path))
}

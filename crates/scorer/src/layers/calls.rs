//! Under `tool_calls`: judges a reply's calls as its output, `[{name, arguments}]`.
//!
//! Structure is then the arguments' shape, protocol is which calls were made, and semantics is the
//! arguments' values.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Function, Layer, Reply, Schema, ToolCall, json};
use serde_json::{Value, json};

use super::protocol::MAX_TOOL_NAME_CHARS;
use crate::{Case, Judgement, Scorer};

/// A part of the output, with the faults that were found in reading it.
struct Read {
    value: Value,
    faults: Vec<Finding>,
}

impl Scorer {
    pub(crate) fn judge_calls<'a>(
        &'a self,
        case: Case<'_>,
        reply: &Reply,
        judgement: &mut Judgement<'a>,
    ) {
        let Read {
            value: output,
            faults,
        } = self.read_calls(&reply.tool_calls, &case.task.extras.functions);
        judgement.breaks_schema = !faults.is_empty();
        judgement.add(faults.iter().cloned());
        if reply.malformed && faults.is_empty() {
            let message = "the provider reported a call that it could not read";
            judgement.add([Finding::new(Cause::SchemaOther, "", message)]);
        }

        let branch = self.stated_branch(case, &output, &[], judgement);
        self.judge_decision(case, branch, judgement);
        judgement.output_text = Some(output.to_string());
        judgement.output = Some(output);
        self.judge_content(case, &[], judgement);

        // One fault counts once.
        let findings = &mut judgement.findings;
        findings.retain(|finding| !faults.iter().any(|fault| follows_from(finding, fault)));
        // What was not called, or cannot be read, has no values to judge.
        let lacks_values = findings
            .iter()
            .any(|finding| matches!(finding.cause, Cause::MissingCall | Cause::NotJson));
        if lacks_values {
            judgement.unscored.insert(Layer::Semantics);
        }
    }

    /// Each call has its function's own name again, in place of the one that was sent.
    fn read_calls(&self, calls: &[ToolCall], functions: &[Function]) -> Read {
        let mut items = Vec::new();
        let mut faults = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let function = functions
                .iter()
                .find(|function| function.wire_name == call.name);
            let arguments = self.read_arguments(call, function);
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
    fn read_arguments(&self, call: &ToolCall, function: Option<&Function>) -> Read {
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
        if let Some(function) = function {
            let parameters = Schema::new(function.spec.parameters.clone());
            if let Ok(contract) = self.parameter_contracts.get(&parameters.into()) {
                faults.extend(contract.settle(&mut value));
            }
        }
        Read { value, faults }
    }
}

fn unknown_tool(call: &ToolCall, index: usize) -> Finding {
    let name = excerpt(&call.name, MAX_TOOL_NAME_CHARS);
    let message = format!("no tool `{name}` was offered");
    Finding::new(Cause::UnknownTool, format!("/{index}"), message)
}

/// Whether `finding`, from the labels, says only what `fault` has said already.
fn follows_from(finding: &Finding, fault: &Finding) -> bool {
    let consequence = match fault.cause {
        Cause::UnknownTool => Cause::ExtraCall,
        Cause::NotJson => Cause::WrongValue,
        _ => return false,
    };
    finding.cause == consequence && finding.path == fault.path
}

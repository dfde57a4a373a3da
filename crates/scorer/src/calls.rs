//! Under `tool_calls`: judges a reply's calls as its output, `[{name, arguments}]`.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Function, Layer, Reply, Schema, ToolCall, json};
use serde_json::{Value, json};

use crate::{Case, Contracts, Judgement, Scorer};

/// Each call has its function's own name again. Arguments that are not JSON stay text.
fn read(
    calls: &[ToolCall],
    functions: &[Function],
    contracts: &Contracts,
) -> (Value, Vec<Finding>) {
    let (mut output, mut findings) = (Vec::new(), Vec::new());
    for (index, call) in calls.iter().enumerate() {
        let (function, path) = (
            functions
                .iter()
                .find(|function| function.wire_name == call.name),
            format!("/{index}/arguments"),
        );
        let arguments = match json::parse(call.arguments_or_none()) {
            Ok(parsed) => {
                let twice = parsed
                    .duplicates
                    .iter()
                    .map(|key| Finding::new(Cause::DuplicateKey, key, "the key is given again"));
                let contract = function.and_then(|function| {
                    contracts
                        .get(&Schema::new(function.spec.parameters.clone()).into())
                        .ok()
                });
                let (mut faults, mut value) = (Vec::from_iter(twice), parsed.value);
                faults.extend(
                    contract
                        .into_iter()
                        .flat_map(|contract| contract.settle(&mut value)),
                );
                findings.extend(faults.into_iter().map(|fault| Finding {
                    path: format!("{path}{}", fault.path),
                    ..fault
                }));
                value
            }
            Err(error) => {
                findings.push(Finding::new(
                    Cause::NotJson,
                    &path,
                    format!("the arguments cannot be read: {error}"),
                ));
                call.arguments.as_str().into()
            }
        };
        if function.is_none() {
            let message = format!("no tool `{}` was offered", excerpt(&call.name, 80));
            findings.push(Finding::new(
                Cause::UnknownTool,
                format!("/{index}"),
                message,
            ));
        }
        let mut item =
            json!({ "name": function.map_or(&call.name, |function| &function.spec.name) });
        item["arguments"] = arguments;
        output.push(item);
    }
    (output.into(), findings)
}

impl Scorer {
    /// Structure is the arguments' shape, protocol is which calls were made, and semantics is the arguments' values.
    pub(crate) fn judge_calls<'a>(
        &'a self,
        case: Case<'_>,
        reply: &Reply,
        judgement: &mut Judgement<'a>,
    ) {
        let (output, faults) = read(
            &reply.tool_calls,
            &case.task.extras.functions,
            &self.contracts,
        );
        judgement.breaks_schema = !faults.is_empty();
        judgement.add(faults.iter().cloned());
        if reply.malformed && faults.is_empty() {
            judgement.add([Finding::new(
                Cause::SchemaOther,
                "",
                "the provider reported a call that it could not read",
            )]);
        }
        let branch = self.stated_branch(case, &output, &[], judgement);
        self.judge_decision(case, branch, judgement);
        (judgement.output_text, judgement.output) = (Some(output.to_string()), Some(output));
        self.judge_content(case, &[], judgement);
        // One fault counts once, and what was not called, or cannot be read, has no values to judge.
        let is_counted = |finding: &Finding| {
            faults.iter().any(|fault| match fault.cause {
                Cause::UnknownTool => {
                    finding.cause == Cause::ExtraCall && finding.path == fault.path
                }
                Cause::NotJson => finding.cause == Cause::WrongValue && finding.path == fault.path,
                _ => false,
            })
        };
        judgement.findings.retain(|finding| !is_counted(finding));
        if judgement
            .findings
            .iter()
            .any(|finding| matches!(finding.cause, Cause::MissingCall | Cause::NotJson))
        {
            judgement.unscored.insert(Layer::Semantics);
        }
    }
}

//! Under `tool_calls`: reads a reply's calls as its output, `[{name, arguments}]`.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Function, Schema, ToolCall, json};
use serde_json::{Value, json};

use crate::Contracts;

/// Each call has its function's own name again. Arguments that are not JSON stay text.
pub(crate) fn read(calls: &[ToolCall], functions: &[Function], contracts: &Contracts) -> (Value, Vec<Finding>) {
    let (mut output, mut findings) = (Vec::new(), Vec::new());
    for (index, call) in calls.iter().enumerate() {
        let (function, path) =
            (functions.iter().find(|function| function.wire_name == call.name), format!("/{index}/arguments"));
        // Some providers send no text at all for a call without arguments.
        let arguments = match json::parse(if call.arguments.trim().is_empty() { "{}" } else { &call.arguments }) {
            Ok(parsed) => {
                let twice = parsed
                    .duplicates
                    .iter()
                    .map(|key| Finding::new(Cause::DuplicateKey, key, "the key is given again"));
                let contract = function
                    .and_then(|function| contracts.get(&Schema::new(function.spec.parameters.clone()).into()).ok());
                let (mut faults, mut value) = (Vec::from_iter(twice), parsed.value);
                for violation in contract.map(|contract| contract.violations(&value)).unwrap_or_default() {
                    if let Some((listed, given)) = violation.listed.zip(value.pointer_mut(&violation.finding.path)) {
                        *given = listed;
                    }
                    faults.push(violation.finding);
                }
                findings
                    .extend(faults.into_iter().map(|fault| Finding { path: format!("{path}{}", fault.path), ..fault }));
                value
            }
            Err(error) => {
                findings.push(Finding::new(Cause::NotJson, &path, format!("the arguments cannot be read: {error}")));
                call.arguments.as_str().into()
            }
        };
        if function.is_none() {
            let message = format!("no tool `{}` was offered", excerpt(&call.name, 80));
            findings.push(Finding::new(Cause::UnknownTool, format!("/{index}"), message));
        }
        let mut item = json!({ "name": function.map_or(&call.name, |function| &function.spec.name) });
        item["arguments"] = arguments;
        output.push(item);
    }
    (output.into(), findings)
}

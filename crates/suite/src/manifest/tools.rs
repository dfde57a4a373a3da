//! `[tools]`: what a model may call, and what answers the call.

use std::sync::Arc;

use repeval_core::{ANSWER_TOOL, Sandbox, Schema, Tool, ToolKind, ToolSpec};
use repeval_scorer::{Contract, Scope};
use serde_json::{Value, json};

use super::command;
use crate::files::{Files, MIB};
use crate::schemas;
use crate::toml_items::{Item, Table};

const COMMON_KEYS: &[&str] = &["kind", "description", "authorize", "idempotency_key"];
const COMMAND_KEYS: &[&str] = &[
    "run",
    "files",
    "timeout_s",
    "parameters",
    "sandbox",
    "max_output_bytes",
];

const MAX_NAME_LENGTH: usize = 64;
const DEFAULT_OUTPUT_BYTES: u32 = 64 * 1024;
const MAX_OUTPUT_BYTES: u32 = 16 * MIB as u32;

pub(super) fn read(root: &Table<'_>, files: &Files) -> Vec<Tool> {
    root.entries("tools")
        .into_iter()
        .filter_map(|item| read_tool(item, files))
        .collect()
}

/// What differs between the kinds of tool.
struct Workings {
    kind: ToolKind,
    /// The JSON Schema of a call's arguments.
    parameters: Value,
}

fn read_tool(item: Item<'_>, files: &Files) -> Option<Tool> {
    check_name(item);
    let table = item.table(&[COMMON_KEYS, COMMAND_KEYS].concat())?;
    let kind = table
        .require("kind")
        .and_then(|kind| kind.one_of("kind of tool", &["documents", "command", "reported"]));
    let workings = match kind.as_deref() {
        Some("command") => command_workings(&table, files),
        Some("reported") => {
            refuse_command_keys(&table, &["parameters"]);
            reported_workings(&table, files)
        }
        Some(_) => {
            refuse_command_keys(&table, &[]);
            document_workings()
        }
        // A stand-in keeps the name declared for the families that offer it.
        None => document_workings(),
    };
    Some(Tool {
        spec: ToolSpec {
            name: item.name.to_owned(),
            description: table.text("description"),
            parameters: workings.parameters,
        },
        kind: workings.kind,
        authorize: table
            .get("authorize")
            .and_then(|rule| rule.expression(Scope::Authorize)),
        idempotency_key: table.pointer("idempotency_key"),
    })
}

fn check_name(tool: Item<'_>) {
    let name = tool.name;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() || name.len() > MAX_NAME_LENGTH || !name.chars().all(is_allowed) {
        tool.error(format!(
            "a tool's name must be 1 to {MAX_NAME_LENGTH} letters, digits, `_` or `-`, as \
             providers demand"
        ));
    } else if name == ANSWER_TOOL {
        tool.error(format!(
            "`{ANSWER_TOOL}` is the tool that takes the answer under `strict_tool`; choose \
             another name"
        ));
    }
}

fn refuse_command_keys(table: &Table<'_>, except: &[&str]) {
    for key in COMMAND_KEYS.iter().filter(|key| !except.contains(key)) {
        if let Some(item) = table.get(key) {
            item.error(format!("`{key}` belongs to a tool with kind = \"command\""));
        }
    }
}

fn document_workings() -> Workings {
    Workings {
        kind: ToolKind::Documents,
        parameters: json!({
            "type": "object",
            "properties": { "id": { "type": "string" } },
            "required": ["id"],
            "additionalProperties": false,
        }),
    }
}

/// Without `parameters`, any arguments will do.
fn reported_workings(table: &Table<'_>, files: &Files) -> Workings {
    let parameters = table
        .get("parameters")
        .and_then(|item| read_parameters(item, files));
    Workings {
        kind: ToolKind::Reported,
        parameters: parameters.map_or(json!({}), |contract| contract.schema().value.clone()),
    }
}

fn command_workings(table: &Table<'_>, files: &Files) -> Workings {
    let parameters = table
        .require("parameters")
        .and_then(|item| read_parameters(item, files));
    // Without an origin, paths start at the manifest's folder.
    let command = command::read(table, "", files);
    let sandbox = table.word("sandbox");
    let max_output_bytes = table.integer("max_output_bytes", 1..=MAX_OUTPUT_BYTES);
    Workings {
        kind: ToolKind::Command {
            command,
            sandbox: sandbox.unwrap_or(Sandbox::Bubblewrap),
            max_output_bytes: max_output_bytes.unwrap_or(DEFAULT_OUTPUT_BYTES).into(),
        },
        parameters: parameters.map_or(json!({}), |contract| contract.schema().value.clone()),
    }
}

/// A schema's file, or the schema itself as a table.
fn read_parameters(item: Item<'_>, files: &Files) -> Option<Contract> {
    if let Some(name) = item.as_str() {
        return schemas::read_parameters(&item.place(), name, files, item.log);
    }
    let schema = Arc::new(Schema::new(schemas::parameters_in(item.json())));
    schemas::compile(&schema, &item.place(), item.log)
        .inspect_err(|error| item.error(format!("`parameters`: {error}")))
        .ok()
}

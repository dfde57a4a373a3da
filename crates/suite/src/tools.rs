//! `[tools]`, and the commands that tools and verifiers run.

use std::sync::Arc;

use repeval_core::{ANSWER_TOOL, Command, FrozenFile, Sandbox, Schema, Tool, ToolKind, ToolSpec};
use repeval_scorer::{Contract, Scope, check_expression};
use serde_json::{Value, json};

use crate::files::{Files, relative_to, tidy};
use crate::schemas;
use crate::toml_items::{Item, Table};

const COMMON_KEYS: [&str; 4] = ["kind", "description", "authorize", "idempotency_key"];
const COMMAND_KEYS: [&str; 6] = [
    "run",
    "files",
    "timeout_s",
    "parameters",
    "sandbox",
    "max_output_bytes",
];

const DEFAULT_TIMEOUT_S: f64 = 30.0;
const DEFAULT_OUTPUT_BYTES: u32 = 64 << 10;
const MAX_OUTPUT_BYTES: u32 = 16 << 20;

pub(crate) fn read(root: &Table<'_>, files: &Files) -> Vec<Tool> {
    root.entries("tools")
        .into_iter()
        .filter_map(|item| read_one(item, files))
        .collect()
}

fn read_one(item: Item<'_>, files: &Files) -> Option<Tool> {
    let name = item.name;
    if name.is_empty()
        || name.len() > 64
        || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
    {
        item.error(
            "a tool's name must be 1 to 64 letters, digits, `_` or `-`, as providers demand",
        );
    } else if name == ANSWER_TOOL {
        item.error(format!(
            "`{ANSWER_TOOL}` is the tool that takes the answer under `strict_tool`; choose another name"
        ));
    }
    let table = item.table(&[&COMMON_KEYS[..], &COMMAND_KEYS].concat())?;
    let (kind, parameters) = match table
        .require("kind")
        .and_then(|kind| kind.one_of("kind of tool", ["documents", "command"]))
    {
        Some(kind) if kind == "command" => command_kind(&table, files),
        kind => {
            for item in COMMAND_KEYS
                .iter()
                .filter_map(|key| table.get(key))
                .filter(|_| kind.is_some())
            {
                item.error(format!(
                    "`{}` belongs to a tool with kind = \"command\"",
                    item.name
                ));
            }
            let id = json!({ "id": { "type": "string" } });
            (
                ToolKind::Documents,
                json!({ "type": "object", "properties": id, "required": ["id"], "additionalProperties": false }),
            )
        }
    };
    Some(Tool {
        spec: ToolSpec {
            name: name.to_owned(),
            description: table.text("description"),
            parameters,
        },
        kind,
        authorize: table
            .get("authorize")
            .and_then(|rule| expression(rule, Scope::Authorize)),
        idempotency_key: table.get("idempotency_key").and_then(Item::pointer),
    })
}

fn command_kind(table: &Table<'_>, files: &Files) -> (ToolKind, Value) {
    let parameters = table
        .require("parameters")
        .and_then(|item| match item.as_str() {
            Some(name) => schemas::read(&item.place(), name, files, item.log),
            None => {
                let contract = Contract::compile(Arc::new(Schema::new(item.json())));
                item.check(
                    contract.map_err(|error| format!("`parameters` is not a JSON Schema: {error}")),
                )
            }
        });
    let kind = ToolKind::Command {
        command: command(table, "", files),
        sandbox: table
            .get("sandbox")
            .and_then(Item::word)
            .unwrap_or(Sandbox::Bubblewrap),
        max_output_bytes: table
            .integer("max_output_bytes", 1..=MAX_OUTPUT_BYTES)
            .unwrap_or(DEFAULT_OUTPUT_BYTES)
            .into(),
    };
    (
        kind,
        parameters.map_or(json!({}), |contract| contract.schema().value.clone()),
    )
}

/// `run`, `files` and `timeout_s`. Paths are relative to the file `origin`, and arguments that name a file bring it along.
pub(crate) fn command(table: &Table<'_>, origin: &str, files: &Files) -> Command {
    let run = table.require("run").map(Item::list).unwrap_or_default();
    if let Some(item) = table
        .get("run")
        .filter(|item| item.is_list() && run.is_empty())
    {
        item.error("`run` needs a program, as in [\"python3\", \"tool.py\"]");
    }
    let is_below = |name: &str| !name.starts_with('/') && !tidy(name).starts_with("..");
    let named = run.iter().filter(|item| {
        item.as_str()
            .is_some_and(|name| is_below(name) && files.exists(&relative_to(origin, name)))
    });
    let mut frozen: Vec<FrozenFile> = Vec::new();
    for item in named.copied().chain(table.list("files")) {
        let Some(name) = item.text() else { continue };
        if !is_below(&name) {
            item.error(format!(
                "`{name}` must lie in or below the folder of this file"
            ));
        } else if let Some((file, _)) = item.check(files.freeze(&relative_to(origin, &name))) {
            frozen.retain(|earlier| earlier.path != tidy(&name));
            frozen.push(FrozenFile {
                path: tidy(&name),
                ..file
            });
        }
    }
    Command {
        run: run
            .into_iter()
            .filter_map(|item| item.as_str().map(str::to_owned).or_else(|| item.text()))
            .collect(),
        files: frozen,
        timeout_s: table
            .get("timeout_s")
            .and_then(|timeout| timeout.seconds(false))
            .unwrap_or(DEFAULT_TIMEOUT_S),
    }
}

pub(crate) fn expression(item: Item<'_>, scope: Scope) -> Option<String> {
    let source = item.text()?;
    item.check(check_expression(&source, scope))
        .map(|()| source)
}

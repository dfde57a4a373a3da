//! `verifier.toml`.

use std::path::Path;

use indexmap::IndexMap;
use repeval_core::text::choose_from;
use repeval_core::{
    CallCount, Cause, Decision, Experiment, FamilyChecks, FieldCheck, Ground, Layer, Rule,
    Verifier, VerifierCommand, pointer,
};
use repeval_scorer::Scope;

use crate::files::{Files, Source};
use crate::problem::Log;
use crate::toml_items::{Document, Item, Table};
use crate::tools::{command, expression};
use crate::{Contents, Problem, Problems, judge};

const KEYS: [&str; 11] = [
    "judge",
    "format",
    "name",
    "tolerate",
    "confidence",
    "fields",
    "decisions",
    "rules",
    "protocol",
    "commands",
    "families",
];

pub struct LoadedVerifier {
    pub verifier: Verifier,
    /// The verifier's own file, and those of its commands.
    pub files: Contents,
    pub warnings: Vec<Problem>,
}

/// A verifier on its own. With an `experiment`, the families and tools that it names must exist there.
pub fn load_verifier(
    path: &Path,
    experiment: Option<&Experiment>,
) -> Result<LoadedVerifier, Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let source = log.check(&files.place(&name), files.source(&name));
    let verifier = source.and_then(|source| read(&source, &name, &files, experiment, &log));
    let (verifier, warnings) = log.finish(verifier)?;
    Ok(LoadedVerifier {
        verifier,
        files: files.contents(),
        warnings,
    })
}

/// Warnings for the checks that point at fields which none of `schemas`, each with its family, has.
pub fn idle_checks(
    verifier: &Verifier,
    path: &Path,
    schemas: &[(&str, &serde_json::Value)],
) -> Vec<Problem> {
    let log = Log::default();
    crate::lint::verifier_pointers(
        verifier,
        schemas,
        &crate::problem::Place::file(&path.to_string_lossy()),
        &log,
    );
    log.finish(Some(()))
        .map(|((), warnings)| warnings)
        .unwrap_or_default()
}

pub(crate) fn read(
    source: &Source,
    name: &str,
    files: &Files,
    experiment: Option<&Experiment>,
    log: &Log,
) -> Option<Verifier> {
    let document = Document::parse(source, log)?;
    let root = document.root(&KEYS)?;
    let reader = Reader { experiment };
    let own = reader.checks(&root);
    let stem = Path::new(name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let family = |item: Item<'_>| {
        reader.check_name(item, item.name, Named::Family);
        Some((
            item.name.to_owned(),
            reader.checks(&item.table(&["fields", "decisions", "protocol"])?),
        ))
    };
    let verifier_command = |item: Item<'_>| {
        let table = item.table(&["layer", "run", "files", "timeout_s", "families"])?;
        Some(VerifierCommand {
            layer: layer(&table),
            command: command(&table, name, files),
            families: reader.families(&table),
        })
    };
    check_unique(&root.list("rules"), "rule");
    Some(Verifier {
        name: root.text("name").unwrap_or_else(|| stem.into_owned()),
        tolerate: root
            .list("tolerate")
            .into_iter()
            .filter_map(tolerated)
            .collect(),
        confidence: root.get("confidence").and_then(Item::pointer),
        fields: own.fields.unwrap_or_default(),
        decisions: own.decisions.unwrap_or_default(),
        calls: own.calls.unwrap_or_default(),
        rules: root
            .list("rules")
            .into_iter()
            .filter_map(|item| reader.rule(item))
            .collect(),
        commands: root
            .list("commands")
            .into_iter()
            .filter_map(verifier_command)
            .collect(),
        families: root
            .entries("families")
            .into_iter()
            .filter_map(family)
            .collect(),
        judge: root
            .get("judge")
            .and_then(|item| item.table(&judge::KEYS))
            .and_then(|table| judge::read(&table, reader.families(&table), name, files)),
    })
}

struct Reader<'a> {
    experiment: Option<&'a Experiment>,
}

#[derive(Clone, Copy)]
enum Named {
    Family,
    Tool,
}

impl Reader<'_> {
    fn check_name(&self, item: Item<'_>, name: &str, kind: Named) {
        let Some(experiment) = self.experiment else {
            return;
        };
        let (thing, names): (_, Vec<_>) = match kind {
            Named::Family => (
                "family",
                experiment
                    .families
                    .iter()
                    .map(|family| family.name.as_str())
                    .collect(),
            ),
            Named::Tool => (
                "tool",
                experiment
                    .tools
                    .iter()
                    .map(|tool| tool.spec.name.as_str())
                    .collect(),
            ),
        };
        if !names.contains(&name) {
            item.error(format!(
                "the suite has no {thing} `{name}`: {}",
                choose_from(name, names)
            ));
        }
    }

    fn families(&self, table: &Table<'_>) -> Vec<String> {
        let name = |item: Item<'_>| {
            item.text()
                .inspect(|name| self.check_name(item, name, Named::Family))
        };
        table
            .list("families")
            .into_iter()
            .filter_map(name)
            .collect()
    }

    fn checks(&self, table: &Table<'_>) -> FamilyChecks {
        check_unique(&table.list("decisions"), "decision");
        FamilyChecks {
            fields: table
                .get("fields")
                .map(|fields| fields.entries().into_iter().filter_map(field).collect()),
            decisions: table
                .get("decisions")
                .map(|list| list.list().into_iter().filter_map(decision).collect()),
            calls: table
                .get("protocol")
                .and_then(|protocol| protocol.table(&["calls"]))
                .map(|protocol| self.calls(&protocol)),
        }
    }

    fn calls(&self, protocol: &Table<'_>) -> IndexMap<String, CallCount> {
        let count = |item: Item<'_>| {
            self.check_name(item, item.name, Named::Tool);
            if !item.is_table() {
                let exactly = item.integer(0..=1_000_000)? as u32;
                return Some(CallCount {
                    min: exactly,
                    max: Some(exactly),
                });
            }
            let table = item.table(&["min", "max"])?;
            let min = table.integer("min", 0..=1_000_000).unwrap_or(0);
            Some(CallCount {
                min,
                max: table.integer("max", min..=1_000_000),
            })
        };
        protocol
            .entries("calls")
            .into_iter()
            .filter_map(|item| Some((item.name.to_owned(), count(item)?)))
            .collect()
    }

    fn rule(&self, item: Item<'_>) -> Option<Rule> {
        let table = item.table(&["name", "layer", "when", "assert", "path", "families"])?;
        let name = table.require("name").and_then(Item::text);
        let assert = table
            .require("assert")
            .and_then(|assert| expression(assert, Scope::Verifier));
        Some(Rule {
            layer: layer(&table),
            when: table
                .get("when")
                .and_then(|when| expression(when, Scope::Verifier)),
            path: table
                .get("path")
                .and_then(Item::pointer)
                .unwrap_or_default(),
            families: self.families(&table),
            name: name?,
            assert: assert?,
        })
    }
}

fn layer(table: &Table<'_>) -> Layer {
    table
        .get("layer")
        .and_then(Item::word)
        .unwrap_or(Layer::Semantics)
}

fn tolerated(item: Item<'_>) -> Option<Cause> {
    let cause: Cause = item.word()?;
    if matches!(cause, Cause::Judge | Cause::Review) {
        return item.check(Err(format!(
            "`{cause}` cannot be tolerated; read a scoring without it instead"
        )));
    }
    item.check(
        cause.can_be_tolerated().then_some(cause).ok_or_else(|| {
            format!("`{cause}` leaves no output to judge, so it cannot be tolerated")
        }),
    )
}

fn check_unique(items: &[Item<'_>], thing: &str) {
    let names: Vec<_> = items
        .iter()
        .map(|item| item.json()["name"].as_str().map(str::to_owned))
        .collect();
    for (index, name) in names
        .iter()
        .enumerate()
        .filter(|(index, name)| names[..*index].contains(name))
    {
        if let Some(name) = name {
            items[index].error(format!(
                "there is already a {thing} named `{name}`; rename one"
            ));
        }
    }
}

fn field(item: Item<'_>) -> Option<FieldCheck> {
    if !pointer::is_valid(item.name) {
        item.error(format!(
            "a field is named by a JSON pointer: write [fields.\"/{}\"]",
            item.name.replace('.', "/")
        ));
    }
    let table = item.table(&["compare", "tolerance", "grounded", "cites"])?;
    let grounded = match table.get("grounded") {
        Some(sources) if sources.is_list() => {
            sources.list().into_iter().filter_map(ground).collect()
        }
        Some(flag) if flag.flag() == Some(true) => {
            vec![Ground::Input(String::new()), Ground::Tools]
        }
        _ => Vec::new(),
    };
    Some(FieldCheck {
        pattern: item.name.to_owned(),
        compare: table.get("compare").and_then(Item::word),
        tolerance: table.get("tolerance").and_then(Item::number),
        grounded,
        cites_documents: table
            .get("cites")
            .and_then(|cites| cites.one_of("source of citations", ["documents"]))
            .is_some(),
    })
}

fn ground(item: Item<'_>) -> Option<Ground> {
    let text = item.text()?;
    let mut keys = text.split('.');
    item.check(match keys.next() {
        Some("input") => {
            Ok(Ground::Input(keys.fold(String::new(), |path, key| {
                pointer::child(&path, key)
            })))
        }
        _ if text == "tools" => Ok(Ground::Tools),
        _ => Err(format!(
            "`{text}` is not a source: use \"tools\", \"input\" or \"input.FIELD\""
        )),
    })
}

fn decision(item: Item<'_>) -> Option<Decision> {
    let table = item.table(&["name", "refusal", "when", "null", "empty", "placeholders"])?;
    let pointers = |key| {
        table
            .list(key)
            .into_iter()
            .filter_map(Item::pointer)
            .collect()
    };
    let when = table
        .require("when")
        .and_then(|when| expression(when, Scope::Verifier));
    let name = table.require("name")?.text()?;
    Some(Decision {
        refusal: table.flag("refusal").unwrap_or(name == "refuse"),
        null: pointers("null"),
        empty: pointers("empty"),
        placeholders: table
            .list("placeholders")
            .into_iter()
            .map(Item::json)
            .collect(),
        // A stand-in keeps the name declared, so that one mistake is not also reported for every task.
        when: when.unwrap_or_else(|| "false".to_owned()),
        name,
    })
}

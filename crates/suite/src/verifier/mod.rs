//! `verifier.toml`: how outputs are judged.

mod checks;
mod judge;
mod names;
mod places;
mod scores;

use std::collections::BTreeMap;
use std::path::Path;

use repeval_core::{Cause, Experiment, FamilyChecks, Layer, Rule, Verifier, VerifierCommand};
use repeval_scorer::Scope;

use self::names::{SuiteNames, check_unique};
pub use self::places::VerifierPlaces;
use crate::files::{Files, Reach, Source, paths};
use crate::manifest::command;
use crate::problems::{Log, Place};
use crate::toml_items::{Document, Item, Table};
use crate::{Contents, Problem, Problems};

const KEYS: &[&str] = &[
    "judge",
    "format",
    "name",
    "tolerate",
    "confidence",
    "apply_defaults",
    "fields",
    "decisions",
    "rules",
    "protocol",
    "commands",
    "families",
    "unlabelled",
    "vote",
    "key_order",
    "scores",
    "extract",
    "decimal_comma",
];
const RULE_KEYS: &[&str] = &["name", "layer", "when", "assert", "path", "families"];
const COMMAND_KEYS: &[&str] = &["layer", "run", "files", "timeout_s", "families"];

pub struct LoadedVerifier {
    pub verifier: Verifier,
    /// The verifier's own file, and those of its commands.
    pub files: Contents,
    pub places: VerifierPlaces,
    pub warnings: Vec<Problem>,
}

/// A verifier, and where its parts were written.
pub(crate) struct PlacedVerifier {
    pub(crate) verifier: Verifier,
    pub(crate) places: VerifierPlaces,
}

/// A verifier on its own. With an `experiment`, the families and tools that it names must exist
/// there.
pub fn load_verifier(
    path: &Path,
    experiment: Option<&Experiment>,
) -> Result<LoadedVerifier, Problems> {
    let log = Log::default();
    let files = Files::beside(path, Reach::Anywhere);
    let name = paths::file_name(path);
    let source = log.check(&files.place(&name), files.source(&name));
    let verifier = source.and_then(|source| read(&source, &name, &files, experiment, &log));
    let loaded = log.finish(verifier)?;
    Ok(LoadedVerifier {
        verifier: loaded.value.verifier,
        places: loaded.value.places,
        files: files.contents(),
        warnings: loaded.warnings,
    })
}

/// The verifier that a manifest names, or else the default. `None` when it could not be read.
pub(crate) fn of_suite(
    manifest: &Table<'_>,
    manifest_file: &Place,
    files: &Files,
    experiment: &Experiment,
) -> Option<PlacedVerifier> {
    let Some(item) = manifest.get("verifier") else {
        return Some(PlacedVerifier {
            verifier: Verifier::default(),
            places: VerifierPlaces::without_parts(manifest_file.clone()),
        });
    };
    let name = item.text()?;
    let source = item.check(files.source(&name))?;
    read(&source, &name, files, Some(experiment), item.log)
}

/// `origin` is the name of `source` among `files`. The verifier's own paths are relative to it.
fn read(
    source: &Source,
    origin: &str,
    files: &Files,
    experiment: Option<&Experiment>,
    log: &Log,
) -> Option<PlacedVerifier> {
    let document = Document::parse(source, log)?;
    let root = document.root(KEYS)?;
    let names = SuiteNames { experiment };
    let checks = checks::read(&root, names);
    check_unique(&root.list("rules"), "rule");
    let verifier = Verifier {
        name: root.text("name").unwrap_or_else(|| file_stem(origin)),
        tolerate: root.list_of("tolerate", read_tolerated),
        confidence: root.pointer("confidence"),
        fields: checks.fields.unwrap_or_default(),
        decisions: checks.decisions.unwrap_or_default(),
        calls: checks.calls.unwrap_or_default(),
        rules: root.list_of("rules", |item| read_rule(item, names)),
        commands: root.list_of("commands", |item| read_command(item, names, origin, files)),
        families: read_families(&root, names),
        judge: root
            .get("judge")
            .and_then(|item| judge::read(item, names, origin, files)),
        apply_defaults: root.flag("apply_defaults").unwrap_or(false),
        unlabelled: root.word("unlabelled").unwrap_or_default(),
        vote: root.pointer("vote"),
        key_order: root.flag("key_order").unwrap_or(false),
        scores: scores::read(&root, names),
        extract: checks.extract.unwrap_or_default(),
        decimal_comma: root.flag("decimal_comma").unwrap_or(false),
    };
    let places = VerifierPlaces::read(root.item, source.place.clone());
    Some(PlacedVerifier { verifier, places })
}

fn file_stem(name: &str) -> String {
    let stem = Path::new(name).file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

fn read_tolerated(item: Item<'_>) -> Option<Cause> {
    let cause: Cause = item.word()?;
    if matches!(cause, Cause::Judge | Cause::Review) {
        item.error(format!(
            "`{cause}` cannot be tolerated; read a scoring without it instead"
        ));
        return None;
    }
    if !cause.can_be_tolerated() {
        item.error(format!(
            "`{cause}` leaves no output to judge, so it cannot be tolerated"
        ));
        return None;
    }
    Some(cause)
}

fn read_rule(item: Item<'_>, names: SuiteNames<'_>) -> Option<Rule> {
    let table = item.table(RULE_KEYS)?;
    let name = table.require("name").and_then(Item::text);
    let assert = table.require("assert").and_then(read_expression);
    let layer = read_layer(&table);
    let when = table.get("when").and_then(read_expression);
    let path = table.pointer("path").unwrap_or_default();
    let families = names.read_families(&table);
    Some(Rule {
        name: name?,
        assert: assert?,
        layer,
        when,
        path,
        families,
    })
}

fn read_command(
    item: Item<'_>,
    names: SuiteNames<'_>,
    origin: &str,
    files: &Files,
) -> Option<VerifierCommand> {
    let table = item.table(COMMAND_KEYS)?;
    Some(VerifierCommand {
        layer: read_layer(&table),
        command: command::read(&table, origin, files),
        families: names.read_families(&table),
    })
}

/// `[families]`: what each has in place of the verifier's own checks.
fn read_families(root: &Table<'_>, names: SuiteNames<'_>) -> BTreeMap<String, FamilyChecks> {
    let mut families = BTreeMap::new();
    for item in root.entries("families") {
        names.check_family(item, item.name);
        if let Some(table) = item.table(checks::KEYS) {
            families.insert(item.name.to_owned(), checks::read(&table, names));
        }
    }
    families
}

fn read_layer(table: &Table<'_>) -> Layer {
    table.word("layer").unwrap_or(Layer::Semantics)
}

fn read_expression(item: Item<'_>) -> Option<String> {
    item.expression(Scope::Verifier)
}

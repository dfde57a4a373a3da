//! A history for people: the answer, the changes, and a table for each cell.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use repeval_core::Word;

use super::History;
use super::changes::{Change, Kind};
use super::entry::Entry;
use crate::statistics::FEW_CLUSTERS;
use crate::wording::numbers::{NO_FIGURE, estimated_cell, percent};
use crate::wording::some_names;
use crate::{Cell, Document, Measure, Table};

const NAMED_CELLS: usize = 3;

/// What plain text may leave out to keep a row on one line, the least needed first.
const SPARE: [&str; 6] = [
    "returned id",
    "fingerprint",
    "tokens",
    "p50 ms",
    "cost",
    "errors",
];

pub(super) fn document(history: &History) -> Document {
    let mut document = Document::default();
    document.paragraph(&history.answer);
    for warning in &history.warnings {
        document.warning(format!("Left out: {warning}"));
    }
    let changes = changes(&history.rows);
    if !changes.is_empty() {
        document.heading("Changes, the newest first");
        document.list(changes);
    }

    for entries in by_cell(history) {
        document.section(&entries[0].title, table(&entries, &history.metric));
    }
    document.paragraph(legend(history));
    document
}

/// The entries of each cell, the oldest first.
pub(super) fn by_cell(history: &History) -> Vec<Vec<&Entry>> {
    let mut cells = IndexMap::<_, Vec<&Entry>>::new();
    for entry in &history.rows {
        let name = (&entry.model, &entry.condition);
        cells.entry(name).or_default().push(entry);
    }
    cells.into_values().collect()
}

pub(super) fn day(entry: &Entry) -> &str {
    let (day, _) = entry.created_at.split_once('T').unwrap_or_default();
    day
}

/// What several cells of a run share is said once.
pub(super) fn changes(entries: &[Entry]) -> Vec<String> {
    let mut lines = Vec::new();
    for of_run in entries.chunk_by(|a, b| a.run == b.run).rev() {
        let mut cells = IndexMap::<(Kind, &str), Vec<&str>>::new();
        for entry in of_run {
            for Change { kind, text } in &entry.changes {
                cells.entry((*kind, text)).or_default().push(&entry.title);
            }
        }
        cells.sort_by_key(|(kind, _), _| *kind);
        for ((_, text), titles) in cells {
            let whose = if titles.len() > 1 && titles.len() == of_run.len() {
                "every cell".to_owned()
            } else {
                some_names(&titles, NAMED_CELLS)
            };
            lines.push(format!("{}, {whose}: {text}.", of_run[0].run));
        }
    }
    lines
}

pub(super) fn table(entries: &[&Entry], metric: &Measure) -> Table {
    let mut table = Table::new(["date", "run"])
        .figures([metric])
        .figures(["errors", "cost", "p50 ms", "tokens", "same"])
        .excerpts(["returned id", "fingerprint", "changes"]);
    table.spare = SPARE.map(str::to_owned).to_vec();
    for entry in entries {
        table.row([day(entry), &entry.run], cells(entry, metric));
    }
    table
}

fn cells(entry: &Entry, metric: &Measure) -> [Cell; 9] {
    let figures = &entry.figures;
    let usage = &figures.usage;
    let tokens = usage.mean_input_tokens.zip(usage.mean_output_tokens);
    let same = entry.identical_share();
    let kinds: Vec<&str> = entry.changes.iter().map(|one| title(one.kind)).collect();
    [
        estimated_cell(&figures.estimate, metric),
        figures.errors.into(),
        usage
            .cost_usd
            .map_or("unknown".into(), |cost| cost.rounded().into()),
        if_any(usage.latency_p50_ms),
        if_any(tokens.map(|(input, output)| format!("{input:.0}+{output:.0}"))),
        if_any(same.map(|share| format!("{}%", percent(share)))),
        first_of(&figures.returned_models),
        first_of(&figures.fingerprints),
        kinds.join(", ").into(),
    ]
}

fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::BackEnd => "back end",
        Kind::Setup => "set-up",
        other => other.as_str(),
    }
}

fn if_any(figure: Option<impl ToString>) -> Cell {
    figure.map_or(NO_FIGURE.into(), Cell::from)
}

fn first_of(names: &BTreeSet<String>) -> Cell {
    let names = Vec::from_iter(names);
    if_any((!names.is_empty()).then(|| some_names(&names, 1)))
}

pub(super) fn legend(history: &History) -> String {
    let mut legend = format!(
        "The brackets after {} hold its 95% interval, and a trial without a reply counts as not \
         passed. Tokens are a reply's input + output, and `same` is the share of replies that the \
         run before also gave. A rise or a fall is flagged only if chance cannot explain it (by \
         Holm's correction). Each run is held only against the one before, so use `repeval \
         compare` to find a slow drift.",
        history.metric
    );
    let mut clusters = history.rows.iter().map(|row| row.figures.estimate.clusters);
    if clusters.any(|clusters| (1..FEW_CLUSTERS).contains(&clusters)) {
        legend += &format!(
            " Some rows rest on fewer than {FEW_CLUSTERS} clusters, so their intervals are rough."
        );
    }
    legend
}

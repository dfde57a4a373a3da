//! Why trials failed, what each cause means, and what to try.

use std::cmp::Reverse;

use indexmap::IndexMap;
use repeval_core::text::{count, excerpt};

use super::{Line, Part, table_of_lines};
use crate::document::Picture;
use crate::figures::{FindingKind, Row};
use crate::page::explorer::link::{Filter, to_trials};
use crate::page::{Link, Note, Page, Piece};
use crate::wording::causes::{fix, meaning};
use crate::wording::numbers::percent;
use crate::{Cell, Document, Report, Table};

/// The table by row has a column for so many causes.
const CAUSES_BY_ROW: usize = 8;
const MAX_PATH_CHARS: usize = 60;

/// One cause, over all rows.
pub(super) struct Tally<'a> {
    kind: &'a FindingKind,
    trials: u64,
    /// Where in the output it is most often found. Empty for the whole of it.
    path: String,
}

/// The commonest first.
pub(super) fn over_all_rows(report: &Report) -> Vec<Tally<'_>> {
    let mut trials = IndexMap::<&FindingKind, u64>::new();
    let mut places = IndexMap::<&FindingKind, u64>::new();
    for row in &report.rows {
        for cause in &row.causes {
            *trials.entry(&cause.kind).or_default() += cause.trials;
        }
        for place in &row.causes_by_path {
            *places.entry(&place.kind).or_default() += place.trials;
        }
    }
    trials.sort_by_key(|_, trials| Reverse(*trials));
    places.sort_by_key(|_, trials| Reverse(*trials));

    let mut tallies = Vec::new();
    for (kind, trials) in trials {
        let commonest = places.keys().find(|place| place.anywhere() == *kind);
        let path = commonest.map_or("", |place| &place.path);
        let path = excerpt(path, MAX_PATH_CHARS).into_owned();
        tallies.push(Tally { kind, trials, path });
    }
    tallies
}

/// `None` where no trial has failed for a cause.
pub(super) fn commonest(report: &Report, causes: &[Tally<'_>]) -> Option<Note> {
    let tally = causes.iter().find(|tally| !tally.kind.tolerated)?;
    let name = tally.kind.name();
    let finished = count(finished_trials(report), "trial");
    let mut body = Document::default();
    body.paragraph(format!(
        "{} of {finished} have the cause {name}. {}",
        tally.trials,
        tally.meaning()
    ));
    body.paragraph(tally.remedy());
    let link = Link {
        text: "See these trials".to_owned(),
        address: to_trials(&[Filter::Cause(&name)]),
    };
    Some(Note {
        title: "What fails most",
        body,
        link: Some(link),
    })
}

pub(super) fn write(report: &Report, causes: &[Tally<'_>], parts: &[Part<'_>], page: &mut Page) {
    let (tolerated, failing): (Vec<_>, Vec<_>) = causes.iter().partition(|one| one.kind.tolerated);
    let finished = finished_trials(report);
    if !failing.is_empty() {
        let guide = "A trial can have several causes. Choose a figure to see its trials.";
        let mut pieces = vec![
            Piece::Guide(guide.to_owned()),
            Piece::table(table(&failing, finished)),
        ];
        if report.measured_rows().nth(1).is_some() {
            pieces.push(Piece::heading(
                "The share of each row's trials with each cause",
            ));
            pieces.push(Piece::table(by_row(&failing, parts, report)));
        }
        page.section("Why trials failed", Some("Causes"), pieces);
    }
    if !tolerated.is_empty() {
        let guide = "These were found too, but the verifier fails no trial for them.";
        let pieces = vec![
            Piece::Guide(guide.to_owned()),
            Piece::table(table(&tolerated, finished)),
        ];
        page.section("Tolerated findings", None, pieces);
    }
}

fn table(causes: &[&Tally<'_>], finished: u64) -> Table {
    let mut table = Table::new(["cause"])
        .figures(["trials"])
        .texts(["what it means"]);
    for tally in causes {
        let name = tally.kind.name();
        let trials = Cell::of_pieces(vec![tally.trials.to_string(), format!("of {finished}")])
            .linked_to(to_trials(&[Filter::Cause(&name)]))
            .with(Picture::Bar(tally.trials as f64 / finished as f64));
        let mut explanation = vec![tally.meaning()];
        if !tally.kind.tolerated {
            explanation.push(tally.remedy());
        }
        table.row([&name], [trials, Cell::of_pieces(explanation)]);
    }
    table
}

fn by_row(causes: &[&Tally<'_>], parts: &[Part<'_>], report: &Report) -> Table {
    let kinds: Vec<&FindingKind> = causes
        .iter()
        .take(CAUSES_BY_ROW)
        .map(|one| one.kind)
        .collect();
    let mut table = table_of_lines(report).figures(kinds.iter().map(|kind| kind.name()));
    for part in parts {
        part.add_to(&mut table, |line| {
            kinds.iter().map(|kind| share_cell(line, kind)).collect()
        });
    }
    table
}

fn share_cell(line: &Line<'_>, kind: &FindingKind) -> Cell {
    let Some(cause) = line.row.causes.iter().find(|cause| cause.kind == *kind) else {
        return 0.into();
    };
    let finished = line.row.finished_trials();
    let share = cause.trials as f64 / finished as f64;
    let pieces = vec![
        format!("{}%", percent(share)),
        format!("{}/{finished}", cause.trials),
    ];
    Cell::of_pieces(pieces)
        .linked_to(to_trials(&[
            Filter::Row(line.index),
            Filter::Cause(&kind.name()),
        ]))
        .with(Picture::Shade(share))
}

fn finished_trials(report: &Report) -> u64 {
    report.rows.iter().map(Row::finished_trials).sum()
}

impl Tally<'_> {
    fn meaning(&self) -> String {
        let meaning = meaning(self.kind.cause);
        match self.path.as_str() {
            "" => meaning.to_owned(),
            path => format!("{meaning} It is most often at {path}."),
        }
    }

    fn remedy(&self) -> String {
        format!("What to try: {}", fix(self.kind.cause, &self.path))
    }
}

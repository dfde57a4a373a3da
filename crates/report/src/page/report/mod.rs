//! The page of one run: the answer, the figures behind it, and the trials behind those.

mod answer;
mod causes;
mod fields;
mod graded;
mod leaderboard;
mod limits;
mod tradeoffs;

use repeval_storage::RunFile;

use super::explorer::Explorer;
use super::{ExplorerPart, Page, Piece};
use crate::figures::{Entry, Row};
use crate::sections::{self, Place};
use crate::wording::overview;
use crate::{Cell, Error, Report, Table};

/// A table on the page has no more lines than this. The exports have all.
const MAX_LINES: usize = 300;

/// Rows that are compared with each other, such as the cells within one group.
struct Part<'a> {
    /// `None` where it is the only one.
    title: Option<String>,
    /// All its lines have the same figure.
    is_level: bool,
    lines: Vec<Line<'a>>,
}

struct Line<'a> {
    /// What sets it apart within its part.
    labels: Vec<&'a str>,
    row: &'a Row,
    /// Among the report's rows.
    index: usize,
    /// Where the rows are ranked.
    entry: Option<&'a Entry>,
}

pub(crate) fn of(report: &Report, run: &RunFile) -> Result<Page, Error> {
    let explorer = Explorer::read(report, run)?;
    let parts = leaderboard::parts(report);
    let causes = causes::over_all_rows(report);
    let mut page = Page {
        kind: "Report",
        title: report.run.clone(),
        about: format!(
            "{} {}",
            overview::state(report),
            overview::total_cost(report)
        ),
        answer: answer::sentences(report),
        trials: Some(explorer.data),
        ..Page::default()
    };
    page.note("Gates", report.gate_document());
    page.notes.extend(causes::commonest(report, &causes));
    page.notes.push(limits::note(report));

    leaderboard::write(report, &parts, &mut page);
    tradeoffs::write(report, &parts, &mut page);
    causes::write(report, &causes, &parts, &mut page);
    fields::write(report, &parts, &mut page);

    let tasks = vec![Piece::Explorer(ExplorerPart::Tasks)];
    page.section("Successes by task", Some("Tasks"), tasks);
    let mut trials = vec![Piece::Explorer(ExplorerPart::Trials)];
    trials.extend(explorer.left_out.into_iter().map(Piece::Guide));
    page.section("Trials", Some("Trials"), trials);

    let further = report.documents(Place::Page).map(Piece::folded_document);
    page.section(
        "Further figures and methods",
        Some("Methods"),
        further.collect(),
    );
    Ok(page)
}

/// A table whose first columns take a line's labels.
fn table_of_lines(report: &Report) -> Table {
    match sections::leaderboard::in_main_table(report) {
        Some(board) if board.rivals > 1 => {
            let of_cells = board
                .by
                .iter()
                .filter(|by| by.is_of_cells(&report.experiment));
            Table::new(of_cells)
        }
        _ => report.table(),
    }
}

impl Part<'_> {
    /// Adds its lines to `table`, each with the cells that `cells_of` gives.
    fn add_to(&self, table: &mut Table, cells_of: impl Fn(&Line<'_>) -> Vec<Cell>) {
        if let Some(title) = &self.title {
            table.start_titled_part(title);
        }
        for line in &self.lines {
            table.row(&line.labels, cells_of(line));
        }
    }
}

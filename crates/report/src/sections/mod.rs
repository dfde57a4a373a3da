//! The sections of a report: one module for each, and the list that orders them.
//!
//! To add a section, give it a module here with a `write` function, and a line in [`SECTIONS`].
//! That line says where it appears. A section counts nothing itself: a new number belongs in
//! `figures`, from where the JSON report gets it too.

mod acceptance;
pub(crate) mod causes;
mod confidence;
mod confusion;
pub(crate) mod corrected;
mod cost_and_speed;
mod decisions;
mod failure_kinds;
mod fields;
pub(crate) mod graded;
pub(crate) mod head;
mod if_tolerated;
pub(crate) mod judge;
pub(crate) mod leaderboard;
pub(crate) mod methods;
pub(crate) mod pivot;
pub(crate) mod rates;
mod repeats;
pub(crate) mod retried;
mod second_figures;
mod total_cost;

use self::Place::{Page, Paper, Summary, Terminal};
use crate::{Document, Report, Table};

const EVERYWHERE: &[Place] = &[Summary, Terminal, Paper, Page];
const WHOLE_REPORT: &[Place] = &[Terminal, Paper, Page];
/// The HTML page shows these in its own way.
const OVERVIEW: &[Place] = &[Summary, Terminal, Paper];

const SECTIONS: &[Section] = &[
    // A command that ends in the summary prints its gates after it.
    Section(gates, &[Terminal, Paper]),
    Section(head::write, OVERVIEW),
    Section(corrected::write, OVERVIEW),
    Section(leaderboard::write_if_apart, OVERVIEW),
    Section(rates::write_briefly, &[Summary, Terminal]),
    Section(rates::write, &[Paper]),
    Section(graded::write_if_telling, &[Summary]),
    Section(graded::write, &[Terminal, Paper]),
    Section(retried::write_briefly, &[Summary]),
    Section(retried::write, WHOLE_REPORT),
    Section(judge::write, EVERYWHERE),
    Section(causes::write_briefly, &[Summary]),
    Section(causes::write, &[Terminal, Paper]),
    Section(total_cost::write, OVERVIEW),
    Section(rates::write_layers, &[Terminal]),
    Section(acceptance::write, WHOLE_REPORT),
    Section(cost_and_speed::write, WHOLE_REPORT),
    Section(failure_kinds::write, WHOLE_REPORT),
    Section(if_tolerated::write, WHOLE_REPORT),
    Section(second_figures::write, WHOLE_REPORT),
    Section(decisions::write, WHOLE_REPORT),
    Section(fields::write_briefly, &[Terminal]),
    Section(fields::write, &[Paper, Page]),
    Section(confusion::write_briefly, &[Terminal]),
    Section(confusion::write, &[Paper, Page]),
    Section(repeats::write, WHOLE_REPORT),
    Section(repeats::write_each_k_of_few_rows, &[Terminal]),
    Section(repeats::write_each_k, &[Paper, Page]),
    Section(confidence::write, WHOLE_REPORT),
    Section(methods::write, WHOLE_REPORT),
];

/// What writes a section, and where it appears.
struct Section(Write, &'static [Place]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// What a run ends with.
    Summary,
    /// The whole report, as text.
    Terminal,
    /// The whole report in Markdown or LaTeX, whose lines may be of any length.
    Paper,
    /// The further figures of the HTML page, each folded under its heading.
    Page,
}

/// Adds a section's blocks to the document, or none if the run has nothing to show there.
type Write = fn(&Report, &mut Document);

impl Report {
    /// What a run ends with: its state, the ranks and rates, the causes and the cost.
    pub fn summary(&self) -> Document {
        self.document(Summary)
    }

    pub(crate) fn document(&self, place: Place) -> Document {
        let blocks = self.documents(place).flat_map(|section| section.blocks);
        Document {
            blocks: blocks.collect(),
        }
    }

    /// One for each section that has something to show.
    pub(crate) fn documents(&self, place: Place) -> impl Iterator<Item = Document> {
        let here = SECTIONS
            .iter()
            .filter(move |Section(_, places)| places.contains(&place));
        here.filter_map(|Section(write, _)| {
            let mut document = Document::default();
            write(self, &mut document);
            (!document.blocks.is_empty()).then_some(document)
        })
    }

    pub(crate) fn gate_document(&self) -> Document {
        let mut document = Document::default();
        gates(self, &mut document);
        document
    }

    /// An empty table whose first columns take a row's labels.
    pub(crate) fn table(&self) -> Table {
        Table::new(&self.breakdown.by)
    }
}

fn gates(report: &Report, document: &mut Document) {
    crate::gate::write(&report.gates, document);
}

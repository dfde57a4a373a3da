//! The sections of a report: one module for each, and the list that orders them.
//!
//! To add a section, give it a module here with a `write` function, and a line in [`SECTIONS`].
//! The text, Markdown, LaTeX and HTML reports then all have it. A section counts nothing itself:
//! a new number belongs in `figures`, from where the JSON report gets it too.

mod causes;
mod confidence;
pub(crate) mod corrected;
mod cost_and_speed;
mod decisions;
mod failure_kinds;
mod fields;
mod head;
mod if_tolerated;
pub(crate) mod judge;
pub(crate) mod methods;
mod rates;
mod repeats;
pub(crate) mod retried;
mod second_figures;
mod total_cost;

use crate::{Document, Report, Table};

const SECTIONS: &[Section] = &[
    Section::Overview(head::write),
    Section::Everywhere(corrected::write),
    Section::Overview(rates::write),
    Section::Everywhere(retried::write),
    Section::Everywhere(judge::write),
    Section::Overview(causes::write),
    Section::Overview(total_cost::write),
    Section::Detail(cost_and_speed::write),
    Section::Detail(failure_kinds::write),
    Section::Detail(if_tolerated::write),
    Section::Detail(second_figures::write),
    Section::Detail(decisions::write),
    Section::Detail(fields::write),
    Section::Detail(repeats::write),
    Section::Detail(confidence::write),
    Section::Detail(methods::write),
];

/// Where a section appears, beside the full report in text, Markdown and LaTeX, which has them all.
enum Section {
    /// In the summary that ends a run. The HTML page shows the same in its own way.
    Overview(Write),
    /// On the HTML page.
    Detail(Write),
    /// In the summary and on the HTML page.
    Everywhere(Write),
}

/// Adds a section's blocks to the document, or none if the run has nothing to show there.
type Write = fn(&Report, &mut Document);

impl Report {
    /// What a run ends with: its state, the rates, the causes and the cost.
    pub fn summary(&self) -> Document {
        self.document_of(|section| !matches!(section, Section::Detail(_)))
    }

    pub(crate) fn full_document(&self) -> Document {
        self.document_of(|_| true)
    }

    /// What the HTML page shows below its plots and trials.
    pub(crate) fn page_details(&self) -> Document {
        self.document_of(|section| !matches!(section, Section::Overview(_)))
    }

    fn document_of(&self, is_wanted: fn(&Section) -> bool) -> Document {
        let mut document = Document::default();
        for section in SECTIONS.iter().filter(|section| is_wanted(section)) {
            let (Section::Overview(write) | Section::Detail(write) | Section::Everywhere(write)) =
                section;
            write(self, &mut document);
        }
        document
    }

    /// An empty table whose first columns take a row's labels.
    pub(crate) fn table(&self) -> Table {
        Table::new(&self.breakdown.by)
    }
}

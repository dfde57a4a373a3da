//! Words a run's reviews: how far the reviewers agree, and what they dispute.

use repeval_core::text::count;
use repeval_core::{Reviewer, Ruling};
use repeval_storage::{Review, RunFile};

use super::rulings::opinions;
use super::{Reviews, sheet_id};
use crate::statistics::{Rated, agreement};
use crate::wording::numbers::{agreement_cell, kappa};
use crate::{Document, Table};

impl Reviews {
    pub fn document(&self, run: &RunFile) -> Document {
        let mut document = Document::default();
        let heading = "Agreement, on the outputs that both reviewed";
        document.section(heading, self.agreement_table());

        let disputes = self.disputes(run);
        if !disputes.is_empty() {
            let number = count(disputes.len(), "dispute");
            document.heading(format!("{number}, unscored until settled"));
            document.list(disputes);
        }
        document
    }

    /// A row for each two reviewers that share an output. Adjudicators are left out, since they
    /// have seen what the others wrote.
    fn agreement_table(&self) -> Table {
        let mut reviewers = self.reviewers();
        reviewers.retain(|reviewer| !reviewer.adjudicates);

        let mut table = Table::new(["reviewers"]).figures(["agreement", "Cohen's kappa"]);
        for (index, first) in reviewers.iter().enumerate() {
            for second in &reviewers[index + 1..] {
                let outputs: Vec<Rated> = self
                    .trials()
                    .filter_map(|trial| rated_by_both(trial.reviews, first, second))
                    .collect();
                let Some(found) = agreement(&outputs) else {
                    continue;
                };
                let names = format!("{} and {}", first.name, second.name);
                table.row([names], [agreement_cell(&found), kappa(&found).into()]);
            }
        }
        table
    }

    fn disputes(&self, run: &RunFile) -> Vec<String> {
        let mut disputes = Vec::new();
        for reviewed in self.trials() {
            if reviewed.ruling == Ruling::Disputed {
                let id = sheet_id(run, reviewed.trial);
                disputes.push(format!("{id}: {}", opinions(reviewed.reviews)));
            }
        }
        disputes
    }
}

fn rated_by_both(reviews: &[Review], first: &Reviewer, second: &Reviewer) -> Option<Rated> {
    let first = reviews.iter().find(|review| review.reviewer == *first)?;
    let second = reviews.iter().find(|review| review.reviewer == *second)?;
    Some(Rated {
        task: first.task,
        first: first.passes,
        second: Some(second.passes),
    })
}

//! What a run's reviews come to: rulings, disputes, and how far the reviewers agree.

use std::collections::{BTreeSet, HashMap};

use repeval_core::text::{count, excerpt};
use repeval_core::{Hasher, ReviewBasis, Reviewer, ReviewerKind, Ruling};
use repeval_storage::{Position, Review, RunFile};

use crate::agreement::{self, Rated, agreement};
use crate::document::{Block, Document, Table};
use crate::{Error, sheet_id};

pub struct Reviews(Vec<Review>);

/// One trial's reviews, and what they come to.
pub struct Reviewed<'a> {
    pub position: Position,
    pub trial: &'a str,
    pub ruling: Ruling,
    /// A person is among those whose verdict decides.
    pub by_person: bool,
    pub(crate) reviews: &'a [Review],
}

impl Reviews {
    pub fn load(run: &RunFile) -> Result<Self, Error> {
        Ok(Self(run.reviews()?))
    }

    /// The latest adjudicator decides. Without one, the reviewers must all agree.
    pub fn trials(&self) -> impl Iterator<Item = Reviewed<'_>> {
        self.0
            .chunk_by(|a, b| a.position == b.position)
            .map(|reviews| {
                let deciding = reviews
                    .iter()
                    .rfind(|review| review.reviewer.adjudicates)
                    .map_or(reviews, std::slice::from_ref);
                let ruling = match deciding.iter().filter(|review| review.passes).count() {
                    0 => Ruling::Fail(deciding.iter().map(opinion).collect::<Vec<_>>().join("; ")),
                    passes if passes == deciding.len() => Ruling::Pass,
                    _ => Ruling::Disputed,
                };
                let by_person = deciding
                    .iter()
                    .any(|review| review.reviewer.kind == ReviewerKind::Person);
                Reviewed {
                    position: reviews[0].position,
                    trial: &reviews[0].trial,
                    ruling,
                    by_person,
                    reviews,
                }
            })
    }

    pub fn rulings(&self) -> HashMap<String, Ruling> {
        self.trials()
            .map(|reviewed| (reviewed.trial.to_owned(), reviewed.ruling))
            .collect()
    }

    pub fn reviewers(&self) -> Vec<Reviewer> {
        self.0
            .iter()
            .map(|review| review.reviewer.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn basis(&self) -> ReviewBasis {
        let settled = |by_person| {
            self.trials()
                .filter(|one| one.ruling != Ruling::Disputed && one.by_person == by_person)
                .count() as u64
        };
        ReviewBasis {
            hash: self
                .trials()
                .fold(Hasher::default(), |hasher, one| {
                    hasher.bytes(one.trial).json(&one.ruling)
                })
                .hex(),
            reviewers: self.reviewers(),
            by_people: settled(true),
            by_models_only: settled(false),
            disputed: self
                .trials()
                .filter(|one| one.ruling == Ruling::Disputed)
                .count() as u64,
        }
    }

    pub fn document(&self, run: &RunFile) -> Document {
        let reviewers: Vec<_> = self
            .reviewers()
            .into_iter()
            .filter(|reviewer| !reviewer.adjudicates)
            .collect();
        let mut table = Table::new(["reviewers"]).figures(["agreement", "Cohen's kappa"]);
        for (first, second) in reviewers
            .iter()
            .enumerate()
            .flat_map(|(index, a)| reviewers[index + 1..].iter().map(move |b| (a, b)))
        {
            let rated = |one: Reviewed<'_>| {
                let of = |reviewer: &Reviewer| {
                    one.reviews
                        .iter()
                        .find(|review| review.reviewer == *reviewer)
                };
                Some(Rated {
                    task: of(first)?.task,
                    first: of(first)?.passes,
                    second: Some(of(second)?.passes),
                })
            };
            if let Some(found) = agreement(&self.trials().filter_map(rated).collect::<Vec<_>>()) {
                table.row(
                    [format!("{} and {}", first.name, second.name)],
                    [agreement::cell(&found), agreement::kappa(&found).into()],
                );
            }
        }
        let mut document = Document::default();
        document.section("Agreement, on the outputs that both reviewed", table);
        let dispute = |one: Reviewed<'_>| {
            format!(
                "{}: {}",
                sheet_id(run, one.trial),
                one.reviews
                    .iter()
                    .map(opinion)
                    .collect::<Vec<_>>()
                    .join("; ")
            )
        };
        let disputes: Vec<_> = self
            .trials()
            .filter(|one| one.ruling == Ruling::Disputed)
            .map(dispute)
            .collect();
        if !disputes.is_empty() {
            document.push(Block::Heading(format!(
                "{}, unscored until settled",
                count(disputes.len(), "dispute")
            )));
            document.push(Block::List(disputes));
        }
        document
    }
}

fn opinion(review: &Review) -> String {
    let note = review
        .note
        .as_ref()
        .map_or(String::new(), |note| format!(" ({})", excerpt(note, 200)));
    format!(
        "{} says {}{note}",
        review.reviewer.name,
        if review.passes { "pass" } else { "fail" }
    )
}

//! What a run's reviews come to: a ruling on each reviewed trial.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::slice;

use repeval_core::identity::RulingsHasher;
use repeval_core::text::excerpt;
use repeval_core::{ReviewBasis, ReviewSample, Reviewer, ReviewerKind, Ruling};
use repeval_storage::{Position, Review, RunFile};

use crate::Error;

const MAX_NOTE_CHARS: usize = 200;

pub struct Reviews {
    /// Those of one trial stand together, the latest last.
    all: Vec<Review>,
    /// The ids of the trials that were drawn at random, whether or not they got a verdict.
    drawn: BTreeSet<String>,
}

/// One trial's reviews, and what they come to.
pub struct Reviewed<'a> {
    pub position: Position,
    pub trial: &'a str,
    pub ruling: Ruling,
    /// A person is among those whose verdict decides.
    pub by_person: bool,
    pub(super) reviews: &'a [Review],
}

impl Reviews {
    pub fn load(run: &RunFile) -> Result<Self, Error> {
        let mut drawn = BTreeSet::new();
        for scoring in run.scorings()? {
            if let Some(sample) = scoring.basis.review.and_then(|review| review.sample) {
                drawn.extend(sample.passes.into_keys());
            }
        }
        Ok(Self {
            all: run.reviews()?,
            drawn,
        })
    }

    /// Only these, with none known to have been drawn at random.
    pub fn of(all: Vec<Review>) -> Self {
        let drawn = BTreeSet::new();
        Self { all, drawn }
    }

    /// The run keeps them with the next scoring that is made by these reviews.
    pub fn add_to_sample(&mut self, trials: &[String]) {
        self.drawn.extend(trials.iter().cloned());
    }

    pub(super) fn was_drawn(&self, trial: &str) -> bool {
        self.drawn.contains(trial)
    }

    pub fn trials(&self) -> impl Iterator<Item = Reviewed<'_>> {
        self.all
            .chunk_by(|a, b| a.position == b.position)
            .map(Reviewed::of)
    }

    /// By the trial's id.
    pub fn rulings(&self) -> HashMap<String, Ruling> {
        self.trials()
            .map(|reviewed| (reviewed.trial.to_owned(), reviewed.ruling))
            .collect()
    }

    /// Sorted, and each once.
    pub fn reviewers(&self) -> Vec<Reviewer> {
        let distinct: BTreeSet<_> = self.all.iter().map(|review| &review.reviewer).collect();
        distinct.into_iter().cloned().collect()
    }

    /// What a scoring records of the reviews that it rests on.
    pub fn basis(&self) -> ReviewBasis {
        let mut hasher = RulingsHasher::default();
        let mut by_people = 0;
        let mut by_models_only = 0;
        let mut disputed = 0;
        for reviewed in self.trials() {
            hasher.add(reviewed.trial, &reviewed.ruling);
            if reviewed.ruling == Ruling::Disputed {
                disputed += 1;
            } else if reviewed.by_person {
                by_people += 1;
            } else {
                by_models_only += 1;
            }
        }
        ReviewBasis {
            hash: hasher.hex(),
            reviewers: self.reviewers(),
            by_people,
            by_models_only,
            disputed,
            sample: self.sample(),
        }
    }

    fn sample(&self) -> Option<ReviewSample> {
        if self.drawn.is_empty() {
            return None;
        }
        let open = self.drawn.iter().map(|trial| (trial.clone(), None));
        let mut passes: BTreeMap<_, _> = open.collect();
        let mut by_models_only = 0;
        for reviewed in self.trials() {
            if reviewed.ruling != Ruling::Disputed
                && let Some(verdict) = passes.get_mut(reviewed.trial)
            {
                *verdict = Some(reviewed.ruling == Ruling::Pass);
                by_models_only += u64::from(!reviewed.by_person);
            }
        }
        Some(ReviewSample {
            passes,
            by_models_only,
        })
    }
}

impl<'a> Reviewed<'a> {
    /// The latest adjudicator decides. Without one, the reviewers must all agree.
    fn of(reviews: &'a [Review]) -> Self {
        let adjudication = reviews.iter().rfind(|review| review.reviewer.adjudicates);
        let deciding = adjudication.map_or(reviews, slice::from_ref);
        let by_person = deciding
            .iter()
            .any(|review| review.reviewer.kind == ReviewerKind::Person);
        Self {
            position: reviews[0].position,
            trial: &reviews[0].trial,
            ruling: ruling(deciding),
            by_person,
            reviews,
        }
    }
}

fn ruling(deciding: &[Review]) -> Ruling {
    let passes = deciding.iter().filter(|review| review.passes).count();
    if passes == 0 {
        Ruling::Fail(opinions(deciding))
    } else if passes == deciding.len() {
        Ruling::Pass
    } else {
        Ruling::Disputed
    }
}

/// Who says what. A failing ruling holds this text, so its wording is part of the reviews' hash.
pub(super) fn opinions(reviews: &[Review]) -> String {
    let opinions: Vec<String> = reviews.iter().map(opinion).collect();
    opinions.join("; ")
}

fn opinion(review: &Review) -> String {
    let mut opinion = format!("{} says {}", review.reviewer.name, verdict(review));
    if let Some(note) = &review.note {
        opinion += &format!(" ({})", excerpt(note, MAX_NOTE_CHARS));
    }
    opinion
}

pub(super) fn verdict(review: &Review) -> &'static str {
    if review.passes { "pass" } else { "fail" }
}

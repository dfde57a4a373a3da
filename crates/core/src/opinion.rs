//! Verdicts that no rule gives: a model judge's, and reviewers'.

use serde::{Deserialize, Serialize};

use crate::{Model, OutputMode};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judge {
    pub model: Model,
    pub output: OutputMode,
    pub rubric: String,
    /// Pointers to the fields whose values stand in the input.
    pub extracted: Vec<String>,
    /// Pointers to those that are concluded from it.
    pub inferred: Vec<String>,
    /// Empty for all.
    pub families: Vec<String>,
    pub bar: Bar,
}

impl Judge {
    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.extracted.iter().chain(&self.inferred)
    }
}

/// What a calibration must reach before the judge's findings count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    /// For the lower end of its interval, so that a handful of labels cannot pass.
    pub agreement: f64,
    pub kappa: f64,
}

impl Default for Bar {
    fn default() -> Self {
        Self {
            agreement: 0.8,
            kappa: 0.6,
        }
    }
}

impl Bar {
    pub fn is_met_by(self, found: &Agreement) -> bool {
        found.low >= self.agreement && found.kappa.is_some_and(|kappa| kappa >= self.kappa)
    }
}

/// How far two raters of the same outputs agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    pub agreed: u64,
    pub n: u64,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
    /// Cohen's. `None` where both gave one and the same verdict to every output.
    pub kappa: Option<f64>,
    /// Rows are the first rater's pass and fail. Columns are the second's pass, fail and unusable.
    pub confusion: [[u64; 3]; 2],
}

/// A judge, measured against labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Where the labels came from, in words.
    pub labels: String,
    /// The day, in UTC.
    pub date: String,
    pub agreement: Agreement,
}

word! {
    pub enum ReviewerKind { Person, Model }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reviewer {
    pub name: String,
    pub kind: ReviewerKind,
    /// Their verdict settles a dispute.
    pub adjudicates: bool,
}

/// What the reviews of one trial come to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Ruling {
    Pass,
    /// With the reviewers' notes.
    Fail(String),
    Disputed,
}

/// What a scoring rests on besides its verifier and labels. It is part of the scoring's identity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub judge: Option<JudgeBasis>,
    pub review: Option<ReviewBasis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgeBasis {
    /// Of all that the judge is sent, apart from the outputs.
    pub hash: String,
    /// How many of its replies the run held.
    pub replies: usize,
    /// The latest, when the scoring was made.
    pub calibration: Option<Calibration>,
    /// That calibration meets the bar, so the findings count.
    pub validated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewBasis {
    /// Of the rulings.
    pub hash: String,
    pub reviewers: Vec<Reviewer>,
    /// Trials, as are the next two.
    pub by_people: u64,
    pub by_models_only: u64,
    pub disputed: u64,
}

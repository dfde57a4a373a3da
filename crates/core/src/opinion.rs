//! Verdicts that no rule gives: a model judge's, and reviewers'.

use std::collections::BTreeMap;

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

/// How far the bar for each kind of label lies below that for all of them, unless it is set. Each
/// kind has only a part of the labels, and so a wider interval.
const ALLOWANCE_FOR_ONE_KIND: f64 = 0.1;

/// What a calibration must reach before the judge's findings count. Rates are held against it at
/// the lower end of their intervals, so that a handful of labels cannot pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub agreement: f64,
    pub kappa: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong_caught: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right_passed: Option<f64>,
}

impl Default for Bar {
    fn default() -> Self {
        Self {
            agreement: 0.8,
            kappa: 0.6,
            wrong_caught: None,
            right_passed: None,
        }
    }
}

impl Bar {
    pub fn least_wrong_caught(self) -> f64 {
        self.wrong_caught.unwrap_or(self.for_one_kind())
    }

    pub fn least_right_passed(self) -> f64 {
        self.right_passed.unwrap_or(self.for_one_kind())
    }

    fn for_one_kind(self) -> f64 {
        let lowered = (self.agreement - ALLOWANCE_FOR_ONE_KIND).max(0.0);
        // Unrounded, 0.8 would give 0.7000000000000001.
        (lowered * 1e9).round() / 1e9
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
    /// Calibrations of format 1 lack this and the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_label: Option<ByLabel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label_use: Option<LabelUse>,
}

/// How a judge did on each kind of label. `None` where there was none of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ByLabel {
    pub wrong_caught: Option<Confirmed>,
    pub right_passed: Option<Confirmed>,
}

/// The labels that a judge confirmed, with the interval of their share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confirmed {
    pub agreed: u64,
    pub n: u64,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

/// How often a set of labels has been used. The best of many tries on it flatters the judge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelUse {
    /// Of the labelled outputs, whichever judge is asked about them.
    pub hash: String,
    /// With this one.
    pub calibrations: u64,
    /// How many different judges those measured.
    pub judges: u64,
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
    /// `None` unless some sheet is known to have been drawn at random.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<ReviewSample>,
}

/// The trials that were drawn at random for review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewSample {
    /// Whether each passed its review, by the trial's id. `None` if it is disputed or left open.
    pub passes: BTreeMap<String, Option<bool>>,
    /// How many of the settled ones no person has reviewed.
    pub by_models_only: u64,
}

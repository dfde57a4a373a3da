//! A trial's partial credit: its values, its classes, its vote, and the user's own scores.
//!
//! A *value* is a leaf of the label, or an operator. A trial with no reply, or one that fails
//! structure, has nothing right and gave nothing, but its wanted values count. Judges and reviews
//! leave grades as they are.

mod fields;
mod own;
mod vote;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::fields::{FieldGrades, ValueCounts};
pub use self::own::{OwnScores, ScoreNameError, check_score_name};
pub use self::vote::Vote;

/// Every part is empty where it does not apply. All are empty for a pending trial, and under a
/// scoring whose scorer is older than [`Grades::FIRST_SCORER_VERSION`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grades {
    /// `None` if the task has no `expect`.
    pub values: Option<ValueGrades>,
    /// Read them with [`FieldGrades::each`].
    pub fields: FieldGrades,
    /// The cells that this trial adds to the confusion tables.
    pub classes: Vec<ClassCount>,
    pub scores: OwnScores,
    /// `None` unless the verifier has `vote`, and the label says what should stand there.
    pub vote: Option<Vote>,
}

impl Grades {
    /// A scoring by an older scorer has no grades. A rescore adds one that has.
    pub const FIRST_SCORER_VERSION: u32 = 2;
}

/// A trial's values, over all fields. `right` never exceeds `wanted` or `given`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ValueGrades {
    /// The share of the label's values that the output has right, nulls included. Of a label
    /// with none, 1 if semantics passes and else 0.
    pub field_accuracy: f64,
    /// The wanted values that the output has right.
    pub right: u32,
    /// The label's values that are not null or absent.
    pub wanted: u32,
    /// The output's non-null leaves at labelled places, with those of extra list items and those
    /// where the label wants null or nothing.
    pub given: u32,
}

/// How often one class was given for another at a field that the schema makes an `enum` or a
/// boolean. A class is a string itself, or the JSON of another value, such as `true` or `null`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredClassCount", into = "StoredClassCount")]
pub struct ClassCount {
    /// A pointer, with `*` for list indexes.
    pub field: String,
    /// `None` for a list item that the label lacks.
    pub expected: Option<String>,
    /// `None` if the output has nothing there, or there is no valid output.
    pub given: Option<String>,
    /// Above 1 only inside a list.
    pub count: u32,
}

/// Run files hold the fields in their order, without their names.
type StoredClassCount = (String, Option<String>, Option<String>, u32);

impl From<StoredClassCount> for ClassCount {
    fn from((field, expected, given, count): StoredClassCount) -> Self {
        Self {
            field,
            expected,
            given,
            count,
        }
    }
}

impl From<ClassCount> for StoredClassCount {
    fn from(class: ClassCount) -> Self {
        (class.field, class.expected, class.given, class.count)
    }
}

/// Whether a score is small enough for the sums and the ranges of a report.
pub fn is_usable_score(score: f64) -> bool {
    const LARGEST: f64 = 1e100;

    score.abs() <= LARGEST
}

/// A usable number, or true or false as 1 or 0.
pub fn as_score(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(holds) => Some(f64::from(*holds)),
        other => other.as_f64().filter(|score| is_usable_score(*score)),
    }
}

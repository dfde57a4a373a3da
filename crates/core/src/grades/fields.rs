//! The counts of values for each field.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize, Serializer};

use crate::{FieldCount, FieldTally};

/// What became of the values of one field, or of several added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Vec<u32>")]
pub struct ValueCounts {
    /// Wanted values that the output has right.
    pub right: u32,
    /// Wanted values for which it has null or nothing.
    pub missed: u32,
    /// Wanted values for which it has something else.
    pub wrong: u32,
    /// Its non-null leaves that count against precision or for it, the invented ones included.
    pub given: u32,
    /// Its non-null leaves in extra list items, and where the label wants null or nothing.
    pub invented: u32,
    /// The label's values that are null or absent.
    pub nulls: u32,
    /// Those of them that the output has right.
    pub nulls_right: u32,
}

impl ValueCounts {
    /// The label's values that are not null or absent: the denominator of recall.
    pub fn wanted(&self) -> u32 {
        let failed = self.missed.saturating_add(self.wrong);
        self.right.saturating_add(failed)
    }

    /// All of the label's values: the denominator of field accuracy.
    pub fn labelled(&self) -> u32 {
        self.wanted().saturating_add(self.nulls)
    }

    /// Those of them that the output has right: the numerator of field accuracy.
    pub fn matched(&self) -> u32 {
        self.right.saturating_add(self.nulls_right)
    }

    /// The usual case, in which every value was wanted and given.
    fn implied_by(count: FieldCount) -> Self {
        Self {
            right: count.right,
            wrong: count.judged.saturating_sub(count.right),
            given: count.judged,
            ..Self::default()
        }
    }
}

impl AddAssign for ValueCounts {
    fn add_assign(&mut self, other: Self) {
        self.right = self.right.saturating_add(other.right);
        self.missed = self.missed.saturating_add(other.missed);
        self.wrong = self.wrong.saturating_add(other.wrong);
        self.given = self.given.saturating_add(other.given);
        self.invented = self.invented.saturating_add(other.invented);
        self.nulls = self.nulls.saturating_add(other.nulls);
        self.nulls_right = self.nulls_right.saturating_add(other.nulls_right);
    }
}

/// Run files hold the counts in their order, without the zeros at the end.
impl Serialize for ValueCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let counts = [
            self.right,
            self.missed,
            self.wrong,
            self.given,
            self.invented,
            self.nulls,
            self.nulls_right,
        ];
        let last = counts.iter().rposition(|&count| count > 0);
        counts[..last.map_or(0, |last| last + 1)].serialize(serializer)
    }
}

impl From<Vec<u32>> for ValueCounts {
    fn from(counts: Vec<u32>) -> Self {
        let count = |index| counts.get(index).copied().unwrap_or(0);
        Self {
            right: count(0),
            missed: count(1),
            wrong: count(2),
            given: count(3),
            invented: count(4),
            nulls: count(5),
            nulls_right: count(6),
        }
    }
}

/// The [`ValueCounts`] of each field, held as their difference from the trial's [`FieldTally`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldGrades {
    /// The fields whose counts the tally does not imply. `None` if the trial's values are not
    /// graded, or were not read.
    pub exceptions: Option<BTreeMap<String, ValueCounts>>,
}

impl FieldGrades {
    /// Takes in one field's `counts`, and what the tally has for that field.
    pub fn add(&mut self, field: &str, counts: ValueCounts, tallied: Option<FieldCount>) {
        let exceptions = self.exceptions.get_or_insert_default();
        if counts != ValueCounts::implied_by(tallied.unwrap_or_default()) {
            exceptions.insert(field.to_owned(), counts);
        }
    }

    /// Each field that has a value wanted, labelled or given, by its pointer with `*` for list
    /// indexes, in no order. `tally` is the `fields` of the same score or outcome.
    pub fn each<'a>(
        &'a self,
        tally: &'a FieldTally,
    ) -> impl Iterator<Item = (&'a str, ValueCounts)> {
        let all = self.exceptions.iter().flat_map(move |exceptions| {
            let implied = tally
                .iter()
                .filter(|(field, _)| !exceptions.contains_key(*field))
                .map(|(field, count)| (field.as_str(), ValueCounts::implied_by(*count)));
            let listed = exceptions
                .iter()
                .map(|(field, counts)| (field.as_str(), *counts));
            implied.chain(listed)
        });
        all.filter(|(_, counts)| *counts != ValueCounts::default())
    }
}

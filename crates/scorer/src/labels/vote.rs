//! Finds what an output gives at the verifier's `vote`, and whether that is right.

use repeval_core::{Hasher, Label, Unlabelled, Vote, pointer};
use serde_json::{Map, Value};

use super::pairing::TooManySteps;
use super::place::Place;
use super::unlabelled::is_blank;

type Digest = [u8; 32];

/// The place that is voted on.
pub(super) struct Ballot<'a, 'l> {
    place: Place<'a>,
    /// Any of them may be met. There are several where `$any` lies on the way.
    labels: Vec<&'l Label<'a>>,
    value: Option<&'a Value>,
}

impl<'a, 'l> Ballot<'a, 'l> {
    /// `None` if the label does not say what should stand at `vote`.
    pub(super) fn at(
        vote: &str,
        root: Place<'a>,
        label: &'l Label<'a>,
        output: Option<&'a Value>,
    ) -> Option<Self> {
        let mut ballot = Self {
            place: root,
            labels: options_of([label]),
            value: output,
        };
        for key in pointer::keys(vote) {
            ballot = ballot.below(&key);
        }
        let is_judged = !ballot.labels.is_empty() && !ballot.place.is_ignored();
        is_judged.then_some(ballot)
    }

    pub(super) fn cast(&self) -> Result<Vote, TooManySteps> {
        let mut is_right = false;
        for label in &self.labels {
            is_right |= self.place.is_met(label, self.value)?;
        }
        let digest = self.digest();
        let identity = i64::from_le_bytes(std::array::from_fn(|index| digest[index]));
        Ok(Vote {
            value: Some(identity),
            is_right,
        })
    }

    fn below(&self, key: &str) -> Self {
        let is_list = |label: &&Label<'_>| matches!(label, Label::List(_));
        match key.parse() {
            Ok(index) if self.labels.iter().any(is_list) => self.item(index),
            _ => self.property(key),
        }
    }

    fn property(&self, key: &str) -> Self {
        let fields = self.labels.iter().filter_map(|label| label.field(key));
        Self {
            place: self.place.property(key),
            labels: options_of(fields),
            value: self.value.and_then(|value| value.get(key)),
        }
    }

    fn item(&self, index: usize) -> Self {
        let items = self.labels.iter().filter_map(|label| match label {
            Label::List(items) => items.get(index),
            _ => None,
        });
        Self {
            place: self.place.item(index),
            labels: options_of(items),
            value: self.value.and_then(|value| value.get(index)),
        }
    }

    /// It leaves out what the comparison does, so that such parts do not split a majority.
    fn digest(&self) -> Digest {
        let hasher = Hasher::default();
        let hasher = match self.value.filter(|_| !self.place.is_ignored()) {
            None => hasher,
            Some(Value::Array(items)) => self.hash_items(items, hasher.bytes("[")),
            Some(Value::Object(fields)) => self.hash_fields(fields, hasher.bytes("{")),
            Some(leaf) => hasher.bytes(self.place.comparison.spelling(leaf)),
        };
        hasher.finish()
    }

    fn hash_items(&self, items: &'a [Value], hasher: Hasher) -> Hasher {
        // An item may be paired with any label. The first tells which of its keys are judged.
        let labels = options_of(self.labels.iter().filter_map(|label| match label {
            Label::List(items) | Label::Contains(items) => items.first(),
            _ => None,
        }));
        let digest_of = |(index, item)| {
            let ballot = Self {
                place: self.place.item(index),
                labels: labels.clone(),
                value: Some(item),
            };
            ballot.digest()
        };
        let mut digests: Vec<_> = items.iter().enumerate().map(digest_of).collect();
        let contains = |label: &&Label<'_>| matches!(label, Label::Contains(_));
        if self.place.comparison.is_unordered() || self.labels.iter().any(contains) {
            digests.sort_unstable();
        }
        digests.into_iter().fold(hasher, Hasher::bytes)
    }

    fn hash_fields(&self, fields: &Map<String, Value>, mut hasher: Hasher) -> Hasher {
        let is_object = |label: &&Label<'_>| matches!(label, Label::Object(_));
        let judges_unlabelled =
            self.place.terms.unlabelled == Unlabelled::Wrong || !self.labels.iter().any(is_object);
        let mut keys: Vec<_> = fields.keys().collect();
        keys.sort_unstable();
        for key in keys {
            let field = self.property(key);
            let is_judged =
                !field.labels.is_empty() || (judges_unlabelled && !is_blank(&fields[key]));
            if is_judged && !field.place.is_ignored() {
                hasher = hasher.bytes(key).bytes(field.digest());
            }
        }
        hasher
    }
}

/// `labels`, with each `$any` replaced by its options.
fn options_of<'a, 'l>(labels: impl IntoIterator<Item = &'l Label<'a>>) -> Vec<&'l Label<'a>> {
    let mut options = Vec::new();
    for label in labels {
        match label {
            Label::Any(nested) => options.extend(options_of(nested.as_slice())),
            other => options.push(other),
        }
    }
    options
}

//! The events of Gemini's `streamGenerateContent`, each of which is a partial response.

use std::collections::BTreeMap;

use super::merge::{append, overwrite, put_objects, take_objects};
use super::{Fields, Fold, index_of};

const RESPONSE_FIELDS: [&str; 3] = ["candidates", "usageMetadata", "promptFeedback"];

#[derive(Default)]
pub(super) struct Response {
    fields: Fields,
    candidates: BTreeMap<u64, Fields>,
}

impl Fold for Response {
    fn add(&mut self, mut event: Fields) {
        if !RESPONSE_FIELDS.iter().any(|name| event.contains_key(*name)) {
            return;
        }
        for candidate in take_objects(&mut event, "candidates") {
            let index = index_of(&candidate).unwrap_or(0);
            append(self.candidates.entry(index).or_default(), candidate);
        }
        overwrite(&mut self.fields, event);
    }

    fn has_ended(&self) -> bool {
        let feedback = self.fields.get("promptFeedback");
        let is_blocked = feedback.is_some_and(|feedback| feedback["blockReason"].is_string());
        let has_ended = |candidate: &Fields| {
            let reason = candidate.get("finishReason");
            reason.is_some_and(|reason| reason.is_string())
        };
        is_blocked || self.candidates.values().any(has_ended)
    }

    fn into_body(mut self) -> Fields {
        put_objects(
            &mut self.fields,
            "candidates",
            self.candidates.into_values(),
        );
        self.fields
    }
}

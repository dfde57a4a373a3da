//! Words which labels began as a model's outputs.

use std::collections::BTreeMap;

use repeval_core::Draft;
use repeval_core::text::count;
use repeval_storage::DraftedLabel;
use serde_json::Value;

/// One sentence for each family and source.
pub(crate) fn describe(labels: &[DraftedLabel]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for label in labels {
        let group = groups.entry((&label.family, &label.source)).or_default();
        group.push(label);
    }
    let sentence = |((family, source), group): ((_, _), Vec<&DraftedLabel>)| {
        let unchanged = group.iter().filter(|label| label.unchanged).count();
        format!(
            "In {family}, the labels of {tasks} began as outputs of {source}: {corrected} \
             corrected, and {unchanged} left as drafted. Any that nobody checked favour that model.",
            tasks = count(group.len(), "task"),
            corrected = group.len() - unchanged,
        )
    };
    groups.into_iter().map(sentence).collect()
}

/// `label` is what the draft has become.
pub(crate) fn describe_one(draft: &Draft, label: &Value) -> String {
    let fate = if draft.is(label) {
        "left as drafted"
    } else {
        "corrected"
    };
    let source = &draft.source;
    format!("That label began as an output of {source}, and was {fate}.")
}

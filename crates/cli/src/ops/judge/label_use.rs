//! Counts the calibrations that a set of labels has had, whichever judges they measured.

use std::collections::{BTreeSet, HashSet};

use repeval_core::identity::question_hash;
use repeval_core::{Calibration, Hasher, LabelUse};
use repeval_storage::RunFile;

use super::labelled::{FROM_REVIEWS, Labelled};
use crate::Error;

/// It depends on neither the judge nor the order of the outputs.
pub(super) fn hash(outputs: &[Labelled]) -> String {
    let labelled: BTreeSet<_> = outputs
        .iter()
        .map(|output| (question_hash("", &output.question.message), output.passes))
        .collect();
    Hasher::default().json(&labelled).hex()
}

/// With the calibration of `judge` that is about to be stored.
pub(super) fn count(
    run: &RunFile,
    hash: String,
    source: &str,
    judge: &str,
) -> Result<LabelUse, Error> {
    let mut earlier = run.calibrations()?;
    earlier.retain(|stored| has_same_labels(&stored.calibration, &hash, source));
    let mut judges: HashSet<&str> = earlier.iter().map(|one| one.judge.as_str()).collect();
    let is_new_judge = judges.insert(judge);

    let mut label_use = LabelUse {
        hash,
        calibrations: earlier.len() as u64 + 1,
        judges: judges.len() as u64,
    };
    // One that was taken over from another run brings the count of that run.
    for known in earlier.iter().flat_map(|one| &one.calibration.label_use) {
        let calibrations = known.calibrations.saturating_add(1);
        let judges = known.judges.saturating_add(is_new_judge.into());
        label_use.calibrations = label_use.calibrations.max(calibrations);
        label_use.judges = label_use.judges.max(judges);
    }
    Ok(label_use)
}

/// A file that was edited or renamed, or reviews that have grown, are not fresh labels.
fn has_same_labels(earlier: &Calibration, hash: &str, source: &str) -> bool {
    let earlier_use = earlier.label_use.as_ref();
    earlier_use.is_some_and(|earlier| earlier.hash == hash)
        || earlier.labels == source
        || (earlier.labels.starts_with(FROM_REVIEWS) && source.starts_with(FROM_REVIEWS))
}

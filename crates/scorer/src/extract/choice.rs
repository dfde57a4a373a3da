//! Picks the answer among the JSON values in a reply.

use repeval_core::json;
use serde_json::Value;
use serde_json::value::RawValue;

use super::scan::{Candidate, Scan};

/// How likely a candidate is to be the answer. An earlier field outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_of_wanted_kind: bool,
    is_fenced: bool,
    bytes: usize,
}

pub(super) fn choose(scan: &Scan<'_>, fits: &dyn Fn(&Value) -> bool) -> Option<Candidate> {
    if let Some(chosen) = best(scan, &scan.candidates, fits) {
        return Some(chosen);
    }
    // Where the JSON is broken, a line that holds a scalar may be a part of it.
    if scan.first_error.is_some() {
        return None;
    }
    best(scan, &scalar_lines(scan), fits)
}

/// Of equals, the last.
fn best(
    scan: &Scan<'_>,
    candidates: &[Candidate],
    fits: &dyn Fn(&Value) -> bool,
) -> Option<Candidate> {
    let mut best = None;
    let mut best_rank = None;
    for candidate in candidates {
        let rank = rank(scan, candidate, fits);
        if rank.is_some() && rank >= best_rank {
            best = Some(candidate);
            best_rank = rank;
        }
    }
    best.cloned()
}

/// `None` for what is only a part of the prose, such as a footnote's `[1]`.
fn rank(scan: &Scan<'_>, candidate: &Candidate, fits: &dyn Fn(&Value) -> bool) -> Option<Rank> {
    let text = &scan.text[candidate.json.clone()];
    let is_of_wanted_kind = match json::parse(text) {
        Ok(parsed) => fits(&parsed.value),
        // It is beyond the parser's limits, and gets a finding for that if it is chosen.
        Err(_) => true,
    };
    let is_plausible = is_of_wanted_kind
        || candidate.is_fenced
        || text.contains('{')
        || scan.prose_beside(candidate).is_none();
    is_plausible.then_some(Rank {
        is_of_wanted_kind,
        is_fenced: candidate.is_fenced,
        bytes: text.len(),
    })
}

/// A number, string or constant has no brackets to find it by, so it must have a line to itself.
fn scalar_lines(scan: &Scan<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for stretch in scan.outside_reasoning() {
        let mut line_start = stretch.start;
        for line in scan.text[stretch].split_inclusive('\n') {
            let content = line.trim();
            if is_scalar(content) {
                let indent = line.len() - line.trim_start().len();
                let start = line_start + indent;
                candidates.push(Candidate::bare(start..start + content.len()));
            }
            line_start += line.len();
        }
    }
    candidates
}

fn is_scalar(text: &str) -> bool {
    !text.starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok()
}

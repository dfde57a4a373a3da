//! Words a comparison: `answer` makes its opening sentence, `tables` and `flips` all that
//! explains it, and `page` arranges those for a browser.

mod answer;
mod figures;
mod flips;
mod page;
mod tables;

pub(super) use self::answer::answer;
pub(super) use self::page::page;
use super::pair::Conclusion;
use super::{Comparison, Pair};
use crate::statistics::FEW_CLUSTERS;
use crate::{Block, Document, gate};

pub(super) fn document(comparison: &Comparison) -> Document {
    let mut document = Document::default();
    document.paragraph(&comparison.answer);
    gate::write(&comparison.gates, &mut document);
    write_cautions(comparison, &mut document);
    let has_several = comparison.pairs.len() > 1;
    if has_several {
        document.push(Block::Table(tables::overview(&comparison.pairs)));
    }
    for pair in &comparison.pairs {
        document.heading(format!("Base {} → new {}", pair.base, pair.new));
        if has_several {
            document.paragraph(answer::of_pair(pair));
        }
        tables::write_figures(pair, &comparison.metric, &mut document);
        flips::write(&pair.flipped, &comparison.metric, &mut document);
        tables::write_circumstances(pair, &mut document);
    }
    for note in comparison.imports.iter().chain(&comparison.judges) {
        document.paragraph(note);
    }
    document.paragraph(legend(&comparison.pairs));
    document
}

fn write_cautions(comparison: &Comparison, document: &mut Document) {
    for warning in comparison.warnings.iter().chain(&comparison.subsets) {
        document.warning(format!("Take care: {warning}."));
    }
    if let Some(warning) = unpaired(comparison) {
        document.warning(warning);
    }
    for sentence in &comparison.drafts {
        document.warning(sentence);
    }
}

fn unpaired(comparison: &Comparison) -> Option<String> {
    if comparison.unpaired.is_empty() {
        return None;
    }
    let cells = comparison.unpaired.join("; ");
    if comparison.pooled {
        return Some(format!(
            "The pools are out of balance, so other factors are mixed into their difference. \
             These have no counterpart: {cells}."
        ));
    }
    Some(format!(
        "Not compared, since the other side has no such cell: {cells}."
    ))
}

fn legend(pairs: &[Pair]) -> String {
    let rows = || pairs.iter().flat_map(|pair| &pair.rows);
    let mut units: Vec<&str> = rows().map(|row| row.unit.as_str()).collect();
    units.sort_unstable();
    units.dedup();
    let mut legend = format!(
        "A difference is the new side minus the base, in percentage points. Its 95% interval is \
         paired by task and clustered by {}. A change is named only if chance cannot explain it \
         (by Holm's correction), so others may have gone unnoticed. A field is compared only on \
         the tasks where both sides gave an answer.",
        units.join(" or, in a row within one of them, by ")
    );
    if rows().any(|row| row.clusters < FEW_CLUSTERS) {
        legend += &format!(
            " Some rows rest on fewer than {FEW_CLUSTERS} clusters, so their intervals are rough."
        );
    }
    let could_tell = pairs.iter().filter(|pair| !pair.is_second_try);
    let mut contrasts = could_tell.flat_map(Pair::contrasts);
    if contrasts.any(|contrast| contrast.conclusion() == Conclusion::NotShown) {
        legend += " `repeval plan`, on the same sides, says how many tasks would tell more.";
    }
    legend
}

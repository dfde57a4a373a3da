//! A comparison as a page: the answer, the figures, and each flipped task, old beside new.

use super::flips::{amount_cell, flips_heading, flips_table, in_reading_order, place_of};
use super::{answer, legend, tables, write_cautions};
use crate::compare::flips::Flip;
use crate::compare::{Comparison, Pair};
use crate::page::{Fold, Page, Piece};
use crate::{Document, Measure, gate};

/// So many flips of a comparison of one pair are unfolded.
const OPEN_FLIPS: usize = 3;
const LISTED_FLIPS: usize = 1000;

pub(in crate::compare) fn page(comparison: &Comparison) -> Page {
    let pairs = &comparison.pairs;
    let mut page = Page {
        kind: "Comparison",
        title: title(pairs),
        about: about(pairs),
        answer: vec![comparison.answer.clone()],
        ..Page::default()
    };
    let mut gates = Document::default();
    gate::write(&comparison.gates, &mut gates);
    page.note("Gates", gates);
    let mut cautions = Document::default();
    write_cautions(comparison, &mut cautions);
    for note in comparison.imports.iter().chain(&comparison.judges) {
        cautions.paragraph(note);
    }
    page.note("What limits these figures", cautions);

    let guide = Piece::Guide(format!(
        "{} In the picture of a difference, the upright line is no change.",
        legend(pairs)
    ));
    match &pairs[..] {
        [only] => {
            let mut figures = figures(only, &comparison.metric);
            figures.push(guide);
            page.section("Figures", Some("Figures"), figures);
            let flips = flips(only, &comparison.metric, OPEN_FLIPS);
            page.section(flips_heading(&only.flipped), Some("Flipped tasks"), flips);
            page.section(
                "Cost and set-up",
                Some("Cost and set-up"),
                circumstances(only),
            );
        }
        _ => {
            let overview = vec![Piece::table(tables::overview(pairs)), guide];
            page.section("Overview", Some("Overview"), overview);
            let each = pairs
                .iter()
                .map(|pair| folded_pair(pair, &comparison.metric));
            page.section("Each pair", Some("Each pair"), each.collect());
        }
    }
    page
}

fn title(pairs: &[Pair]) -> String {
    match pairs {
        [only] => format!("{} against {}", only.new, only.base),
        _ => format!("{} pairs of cells", pairs.len()),
    }
}

fn about(pairs: &[Pair]) -> String {
    let paired = "Both sides are compared task by task.";
    match pairs {
        [only] => format!(
            "The base is {}, and the new side is {}. {paired}",
            only.base, only.new
        ),
        _ => format!("Each pair is a cell of the base, and its like on the new side. {paired}"),
    }
}

fn folded_pair(pair: &Pair, metric: &Measure) -> Piece {
    let mut opening = Document::default();
    opening.paragraph(answer::of_pair(pair));
    let mut pieces = vec![Piece::Blocks(opening)];
    pieces.extend(figures(pair, metric));
    if !pair.flipped.is_empty() {
        pieces.push(Piece::heading(flips_heading(&pair.flipped)));
    }
    pieces.extend(flips(pair, metric, 0));
    pieces.extend(circumstances(pair));
    Piece::folded(format!("Base {} → new {}", pair.base, pair.new), pieces)
}

fn figures(pair: &Pair, metric: &Measure) -> Vec<Piece> {
    let mut document = Document::default();
    tables::write_figures(pair, metric, &mut document);
    vec![Piece::Blocks(document)]
}

fn circumstances(pair: &Pair) -> Vec<Piece> {
    let mut document = Document::default();
    tables::write_circumstances(pair, &mut document);
    vec![Piece::Blocks(document)]
}

/// The first `open` are unfolded.
fn flips(pair: &Pair, metric: &Measure, open: usize) -> Vec<Piece> {
    if pair.flipped.is_empty() {
        return Vec::new();
    }
    let guide = "A task has flipped if its result differs between the sides. Each is shown with a \
                 reply of each side, and the fields that the verifier faults are marked.";
    let mut pieces = vec![Piece::Guide(guide.to_owned())];
    let mut others = Vec::new();
    for (number, flip) in in_reading_order(&pair.flipped).enumerate() {
        match &flip.side_by_side {
            Some(both) => pieces.push(Piece::Folded(Fold {
                summary: summary(flip, metric),
                is_open: number < open,
                pieces: vec![Piece::SideBySide((**both).clone())],
            })),
            None => others.push(flip),
        }
    }
    if !others.is_empty() {
        let listed = others.iter().copied().take(LISTED_FLIPS);
        let mut summary = format!("The other {}", others.len());
        if others.len() > LISTED_FLIPS {
            summary += &format!("; {LISTED_FLIPS} are listed, and --format json has all");
        }
        pieces.push(Piece::folded(
            summary,
            vec![Piece::table(flips_table(listed, metric))],
        ));
    }
    pieces
}

fn summary(flip: &Flip, metric: &Measure) -> String {
    let direction = if flip.change < 0.0 { "Worse" } else { "Better" };
    let [base, new] = [flip.base, flip.new].map(|amount| amount_cell(amount, metric).joined());
    let mut summary = format!(
        "{direction}: {}/{}, from {base} to {new}",
        flip.family, flip.task
    );
    let place = flip.example.as_ref().map(place_of).unwrap_or_default();
    if !place.is_empty() {
        summary += &format!(" ({place})");
    }
    summary
}

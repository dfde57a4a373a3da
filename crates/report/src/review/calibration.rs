//! Words how far a judge agreed with its labels.

use repeval_core::{Agreement, Bar, Calibration};

use crate::wording::standing;
use crate::{Block, Cell, Document, Table};

const SHOWN_DISAGREEMENTS: usize = 50;

/// Each of `disagreements` is in words.
pub fn describe_calibration(
    model: &str,
    calibration: &Calibration,
    bar: Bar,
    disagreements: &[String],
) -> Document {
    let mut document = Document::default();
    document.heading(format!("Calibration of the judge {model}"));
    document.paragraph(standing::of_calibration(calibration, bar));
    if has_one_kind_of_label(&calibration.agreement) {
        document.warning(
            "Every label is the same, so nothing shows that the judge tells right from wrong. \
             Add labels of the other kind.",
        );
    }
    document.push(Block::Table(confusion_table(&calibration.agreement)));
    if !disagreements.is_empty() {
        write_disagreements(disagreements, &mut document);
    }
    document
}

fn has_one_kind_of_label(agreement: &Agreement) -> bool {
    let mut by_label = agreement.confusion.iter();
    by_label.any(|outputs| outputs.iter().sum::<u64>() == 0)
}

fn confusion_table(agreement: &Agreement) -> Table {
    let [labelled_pass, labelled_fail] = agreement.confusion;
    let mut table = Table::new(["label"]).figures(["judged pass", "judged fail", "unusable"]);
    table.row(["pass"], labelled_pass.map(Cell::from));
    table.row(["fail"], labelled_fail.map(Cell::from));
    table
}

fn write_disagreements(disagreements: &[String], document: &mut Document) {
    let mut heading = "Disagreements".to_owned();
    let mut shown = disagreements;
    if disagreements.len() > SHOWN_DISAGREEMENTS {
        heading += &format!(" (the first {SHOWN_DISAGREEMENTS}; --json has all)");
        shown = &disagreements[..SHOWN_DISAGREEMENTS];
    }
    document.heading(heading);
    document.list(shown.to_vec());
}

//! Words how far a judge agreed with its labels.

use repeval_core::text::count;
use repeval_core::{Agreement, Bar, Calibration};

use super::bar::{Part, Requirement, meets_kappa, requirements};
use crate::wording::numbers::{confirmed_cell, kappa, percent};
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
    document.push(Block::Table(bar_table(calibration, bar)));
    let remedies = remedies(calibration, bar);
    if !remedies.is_empty() {
        document.list(remedies);
    }
    document.push(Block::Table(confusion_table(&calibration.agreement)));
    if !disagreements.is_empty() {
        write_disagreements(disagreements, &mut document);
    }
    document
}

fn bar_table(calibration: &Calibration, bar: Bar) -> Table {
    let mut table = Table::new(["the bar"])
        .figures(["found", "needed"])
        .texts(["met"]);
    for requirement in requirements(calibration, bar) {
        let cells = [
            confirmed_cell(requirement.found),
            format!("lower end ≥ {}%", percent(requirement.least)).into(),
            yes_or_no(requirement.is_met()),
        ];
        table.row([title(requirement.part)], cells);
    }
    let cells = [
        kappa(&calibration.agreement).into(),
        format!("≥ {}", bar.kappa).into(),
        yes_or_no(meets_kappa(calibration, bar)),
    ];
    table.row(["Cohen's kappa"], cells);
    table
}

fn yes_or_no(is_met: bool) -> Cell {
    Cell::from(if is_met { "yes" } else { "no" })
}

fn title(part: Part) -> &'static str {
    match part {
        Part::WrongCaught => "wrong outputs caught",
        Part::RightPassed => "right outputs passed",
        Part::Agreement => "agreement",
    }
}

fn remedies(calibration: &Calibration, bar: Bar) -> Vec<String> {
    let requirements = requirements(calibration, bar);
    let missed = requirements.iter().filter(|one| !one.is_met());
    missed.map(remedy).collect()
}

fn remedy(requirement: &Requirement) -> String {
    let title = title(requirement.part);
    let Some(lacking) = requirement.labels_lacking() else {
        return format!(
            "For {title}, more labels would not help at this rate. Improve the rubric or the \
             model, and measure it on fresh labels."
        );
    };
    let kind = match requirement.part {
        Part::WrongCaught => "labelled fail",
        Part::RightPassed => "labelled pass",
        Part::Agreement => "of either kind",
    };
    let outputs = count(lacking, "more output");
    if requirement.found.is_none() {
        return format!(
            "Every label is the same, so nothing shows that the judge tells right from wrong. \
             Add at least {outputs} {kind}, each for another input."
        );
    }
    format!(
        "For {title}, about {outputs} {kind}, each for a new input, would meet the bar if the \
         judge keeps its rate."
    )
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

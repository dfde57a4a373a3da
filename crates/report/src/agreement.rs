//! How far two raters agree: a judge with its labels, or one reviewer with another.

use std::collections::BTreeMap;

use repeval_core::{Agreement, Bar, Calibration};

use crate::document::{Block, Cell, Document, Table, percent};
use crate::statistics::{Counted, Interval, interval};

const SHOWN_DISAGREEMENTS: usize = 50;

/// Two verdicts on one output.
#[derive(Clone, Copy)]
pub struct Rated {
    /// Outputs for one task are one cluster.
    pub task: usize,
    pub first: bool,
    /// `None` for a reply that cannot be used, which agrees with nothing.
    pub second: Option<bool>,
}

/// `None` without outputs.
pub fn agreement(outputs: &[Rated]) -> Option<Agreement> {
    let (mut tasks, mut confusion) = (BTreeMap::new(), [[0_u64; 3]; 2]);
    for Rated {
        task,
        first,
        second,
    } in outputs
    {
        let counted = tasks.entry(task).or_insert(Counted {
            cluster: None,
            passed: 0,
            n: 0,
        });
        (counted.passed, counted.n) = (
            counted.passed + u32::from(*second == Some(*first)),
            counted.n + 1,
        );
        confusion[usize::from(!first)][second.map_or(2, |passes| usize::from(!passes))] += 1;
    }
    let (Interval { rate, low, high }, _) = interval(&tasks.into_values().collect::<Vec<_>>())?;
    let (n, agreed) = (outputs.len() as u64, confusion[0][0] + confusion[1][1]);
    let both = |verdict: usize| {
        confusion[verdict].iter().sum::<u64>() * (confusion[0][verdict] + confusion[1][verdict])
    };
    let by_chance = both(0) + both(1);
    let kappa = (by_chance < n * n)
        .then(|| ((n * agreed) as f64 - by_chance as f64) / (n * n - by_chance) as f64);
    Some(Agreement {
        agreed,
        n,
        rate,
        low,
        high,
        kappa,
        confusion,
    })
}

pub(crate) fn cell(found: &Agreement) -> Cell {
    Cell::rate(
        found.agreed,
        found.n,
        Some(Interval {
            rate: found.rate,
            low: found.low,
            high: found.high,
        }),
    )
}

pub(crate) fn kappa(found: &Agreement) -> String {
    found
        .kappa
        .map_or("undefined".to_owned(), |kappa| format!("{kappa:.2}"))
}

/// The figures, and whether they meet the bar.
pub(crate) fn standing(calibration: &Calibration, bar: Bar) -> String {
    let found = &calibration.agreement;
    format!(
        "On {} it agreed with {} on {}, with Cohen's kappa {}. That {} the bar: at least {}% at the interval's lower end, and kappa {}.",
        calibration.date,
        calibration.labels,
        cell(found).joined(),
        kappa(found),
        if bar.is_met_by(found) {
            "meets"
        } else {
            "misses"
        },
        percent(bar.agreement),
        bar.kappa
    )
}

/// Each of `disagreements` is in words.
pub fn describe_calibration(
    model: &str,
    calibration: &Calibration,
    bar: Bar,
    disagreements: &[String],
) -> Document {
    let (mut document, found) = (Document::default(), &calibration.agreement);
    document.push(Block::Heading(format!("Calibration of the judge {model}")));
    document.paragraph(standing(calibration, bar));
    if found
        .confusion
        .iter()
        .any(|row| row.iter().sum::<u64>() == 0)
    {
        document.push(Block::Warning("Every label is the same, so nothing shows that the judge tells right from wrong. Add labels of the other kind.".to_owned()));
    }
    let mut table = Table::new(["label"]).figures(["judged pass", "judged fail", "unusable"]);
    for (label, row) in ["pass", "fail"].into_iter().zip(found.confusion) {
        table.row([label], row.map(Cell::from));
    }
    document.push(Block::Table(table));
    if !disagreements.is_empty() {
        let cut = (disagreements.len() > SHOWN_DISAGREEMENTS)
            .then(|| format!(" (the first {SHOWN_DISAGREEMENTS}; --json has all)"));
        document.push(Block::Heading(format!(
            "Disagreements{}",
            cut.unwrap_or_default()
        )));
        document.push(Block::List(
            disagreements
                .iter()
                .take(SHOWN_DISAGREEMENTS)
                .cloned()
                .collect(),
        ));
    }
    document
}

//! Success as corrected by a random sample of reviews, and what a reader must know of the reviews.

use repeval_core::text::count;

use crate::figures::{Checked, Corrected, Metric, Row};
use crate::statistics::Interval;
use crate::wording::numbers::{metric_cell, percent};
use crate::wording::standing;
use crate::{Cell, Document, Report};

const HEADING: &str = "Success, corrected by a random sample of reviews";

/// How many more trials to suggest for each verdict that has no review.
const REVIEWS_FOR_A_VERDICT: u64 = 10;

impl Report {
    /// What an import of reviews ends with. It is empty without a random sample.
    pub fn correction(&self) -> Document {
        let mut document = Document::default();
        write(self, &mut document);
        if let Some(request) = request_for_more(self) {
            document.warning(request);
        }
        document
    }
}

pub(crate) fn write(report: &Report, document: &mut Document) {
    if !needs_correction(report) {
        return;
    }
    let titles = [
        "corrected",
        "uncorrected",
        "passes upheld",
        "failures upheld",
    ];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let Some(corrected) = &row.corrected else {
            continue;
        };
        let Corrected {
            of_passes,
            of_failures,
            ..
        } = corrected;
        let cells = [
            corrected_cell(corrected),
            metric_cell(row, Metric::Success),
            upheld_cell(of_passes.passed, of_passes),
            upheld_cell(of_failures.reviewed - of_failures.passed, of_failures),
        ];
        table.row(row.labels(), cells);
    }
    document.section(HEADING, table);
    document.paragraph(legend(report));
}

/// For the head of a report: why its plain rate of success may mislead.
pub(crate) fn warnings(report: &Report) -> Vec<String> {
    let warnings = [
        standing::judge_below_bar(&report.scoring),
        headline(report),
        request_for_more(report),
        without_sample(report),
    ];
    warnings.into_iter().flatten().collect()
}

/// The corrected success of one row, in a few words.
pub(crate) fn of_row(row: &Row) -> Option<String> {
    let corrected = row.corrected.as_ref()?;
    Some(corrected_cell(corrected).joined())
}

fn corrections(report: &Report) -> impl Iterator<Item = &Corrected> {
    report.rows.iter().filter_map(|row| row.corrected.as_ref())
}

fn needs_correction(report: &Report) -> bool {
    corrections(report).any(|corrected| !corrected.is_census())
}

/// A row that the sample moves.
struct Shift<'a> {
    row: &'a Row,
    corrected: Interval,
    counted: f64,
}

impl<'a> Shift<'a> {
    fn of(row: &'a Row) -> Option<Self> {
        let corrected = row.corrected.filter(|corrected| !corrected.is_census())?;
        Some(Self {
            row,
            corrected: corrected.interval?,
            counted: row.rates.get(&Metric::Success)?.share.rate(),
        })
    }

    fn size(&self) -> f64 {
        (self.corrected.rate - self.counted).abs()
    }
}

/// Names the row that moves most.
fn headline(report: &Report) -> Option<String> {
    let shifts = report.rows.iter().filter_map(Shift::of);
    let largest = shifts.max_by(|a, b| a.size().total_cmp(&b.size()))?;
    let mut text = format!(
        "A random sample of reviews puts the success of {} at {}. The uncorrected {}% takes the \
         verifier's word for every trial that nobody reviewed.",
        largest.row.title(),
        interval_cell(largest.corrected).joined(),
        percent(largest.counted),
    );
    if corrections(report).count() > 1 {
        text += " No row moves more; the table of corrected success has them all.";
    }
    Some(text)
}

fn request_for_more(report: &Report) -> Option<String> {
    let lacking: u64 = corrections(report).map(Corrected::lacking).sum();
    if lacking == 0 {
        return None;
    }
    let rows = corrections(report).filter(|corrected| corrected.lacking() > 0);
    Some(format!(
        "Success cannot be corrected in {}, where a verdict has no settled review in the random \
         sample. Draw more: `repeval review export RUN --scoring {} --more --sample {}`.",
        count(rows.count(), "row"),
        report.scoring.name,
        lacking * REVIEWS_FOR_A_VERDICT,
    ))
}

fn without_sample(report: &Report) -> Option<String> {
    let review = report.scoring.basis.review.as_ref()?;
    let reviewed = review.by_people + review.by_models_only + review.disputed;
    if review.sample.is_some() || reviewed >= report.counts.replied {
        return None;
    }
    let text = "No review is known to come from a random sample, so reviews change only their own \
                trials, and success is not corrected for the rest. `repeval review export RUN \
                --sample N` draws one.";
    Some(text.to_owned())
}

fn legend(report: &Report) -> String {
    let mut text = "Each row goes by its own reviews, and has a 95% interval. \"Upheld\" counts \
                    the drawn trials on which reviewers kept the verifier's or the judge's verdict."
        .to_owned();
    let open: u64 = corrections(report)
        .map(|corrected| corrected.of_passes.open + corrected.of_failures.open)
        .sum();
    if open > 0 {
        text += &format!(
            " The intervals allow for either verdict on {} left open or disputed.",
            count(open, "drawn trial")
        );
    }
    let by_models = report
        .review_sample()
        .map_or(0, |sample| sample.by_models_only);
    if by_models > 0 {
        text += &format!(
            " Only models reviewed {}, and their own mistakes are not corrected.",
            count(by_models, "drawn trial")
        );
    }
    text
}

fn corrected_cell(corrected: &Corrected) -> Cell {
    match corrected.interval {
        Some(interval) => interval_cell(interval),
        None => "needs reviews".into(),
    }
}

fn interval_cell(interval: Interval) -> Cell {
    let pieces = vec![
        format!("{}%", percent(interval.rate)),
        format!("({}–{})", percent(interval.low), percent(interval.high)),
    ];
    Cell::of_pieces(pieces)
}

/// `5/10 of 40`.
fn upheld_cell(upheld: u64, checked: &Checked) -> Cell {
    if checked.trials == 0 {
        return "n/a".into();
    }
    format!("{upheld}/{} of {}", checked.reviewed, checked.trials).into()
}

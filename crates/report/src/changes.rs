//! What a new scoring changed: the rates before and after, and the trials that flipped.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;
use repeval_storage::{Outcome, RunFile, Scoring};

use crate::document::{Block, Document, Table};
use crate::tally::Fault;
use crate::{Error, Metric, Report};

const EXAMPLES: usize = 3;

pub fn changes(run: &RunFile, before: &Scoring, after: &Scoring) -> Result<Document, Error> {
    let (old, new) = (Report::compute(run, before, &[])?, Report::compute(run, after, &[])?);
    let mut document = Document::default();
    document.paragraph(format!(
        "Added the post hoc scoring `{}`. The frozen scoring, `{}`, is untouched and stays the default.",
        after.name, before.name
    ));
    for warning in new.warnings() {
        document.push(Block::Warning(warning));
    }

    crate::standing::of_judge(after).into_iter().for_each(|line| document.paragraph(line));
    after.basis.review.iter().for_each(|_| document.paragraph(crate::standing::of_labels(after, new.counts.total())));
    let mut rates = Table::new(&new.breakdown.by).texts(["metric"]).figures(["before", "after"]);
    for (old, new) in old.measured_rows().zip(new.measured_rows()) {
        for metric in Metric::results() {
            let [before, after] = [old, new].map(|row| row.cell(metric));
            if metric == Metric::Success || before != after {
                rates.row(new.labels(), [metric.into(), before, after]);
            }
        }
    }
    document.section("Success, and the layers that moved", rates);

    new.judged(&mut document);
    // By whether the trial now passes, and the cause that came or went.
    let mut flips = BTreeMap::<(bool, String), (u64, Vec<String>)>::new();
    let mut flipped = 0_u64;
    run.each_outcome(after.id, |new| {
        let old = run.outcome(before.id, new.position)?;
        let passes = new.verdicts.success();
        if old.verdicts.success() != passes {
            flipped += 1;
            for cause in failing_causes(if passes { &old } else { &new }) {
                let (trials, examples) = flips.entry((passes, cause)).or_default();
                *trials += 1;
                examples.extend((examples.len() < EXAMPLES).then(|| new.id.chars().take(8).collect()));
            }
        }
        Ok::<_, Error>(())
    })?;
    let mut table = Table::new(["change"]).texts(["cause"]).figures(["trials"]).texts(["examples"]);
    for ((passes, cause), (trials, examples)) in flips.into_iter().rev() {
        table.row(
            [if passes { "fail → pass" } else { "pass → fail" }],
            [cause.into(), trials.into(), examples.join(" ").into()],
        );
    }
    document.section(format!("{} flipped", count(flipped, "trial")), table);
    if flipped == 0 {
        document.paragraph("No trial flipped between success and failure.");
    }
    Ok(document)
}

fn failing_causes(outcome: &Outcome) -> BTreeSet<String> {
    let failing = outcome.findings.iter().filter(|finding| !finding.tolerated);
    let causes: BTreeSet<_> = failing.map(|finding| Fault::of(finding).name()).collect();
    if causes.is_empty() { ["(unscored)".to_owned()].into() } else { causes }
}

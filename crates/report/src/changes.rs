//! What a new scoring changed: the rates before and after, and the trials that flipped.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::text::count;
use repeval_storage::{Detail, Outcome, RunFile, Scoring};

use crate::document::{Block, Document, Table};
use crate::tally::FindingKind;
use crate::{Error, Metric, Report};

const EXAMPLES: usize = 3;

pub fn changes(run: &RunFile, before: &Scoring, after: &Scoring) -> Result<Document, Error> {
    let other = run.reopen()?;
    let (old, new) = std::thread::scope(|scope| {
        let old = scope.spawn(move || {
            let flipped = other.flipped(before.id, after.id)?;
            Ok::<_, Error>((
                Report::compute_in(Detail::Verdicts, &other, before, &[])?,
                flipped,
            ))
        });
        let new = Report::compute_in(Detail::Verdicts, run, after, &[]);
        (
            old.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            new,
        )
    });
    let ((old, flipped), new) = (old?, new?);
    let mut document = Document::default();
    document.paragraph(format!(
        "Added the post hoc scoring `{}`, made from `{}`. No scoring was changed, and the frozen one stays the default.",
        after.name, before.name
    ));
    document.0.extend(new.unfinished().map(Block::Warning));
    if run.has_verifier_errors(after.id)? {
        document.push(Block::Warning("The verifier failed on some checks (verifier_error), which is not the model's fault. The report names them.".to_owned()));
    }

    crate::standing::of_judge(after)
        .into_iter()
        .for_each(|line| document.paragraph(line));
    after
        .basis
        .review
        .iter()
        .for_each(|_| document.paragraph(crate::standing::of_labels(after, new.counts.total())));
    let mut rates = Table::new(&new.breakdown.by)
        .texts(["metric"])
        .figures(["before", "after"]);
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
    for position in &flipped {
        let new = run.outcome(after.id, *position)?;
        let passes = new.verdicts.success();
        for cause in if passes {
            failing_causes(&run.outcome(before.id, *position)?)
        } else {
            failing_causes(&new)
        } {
            let (trials, examples) = flips.entry((passes, cause)).or_default();
            *trials += 1;
            examples.extend((examples.len() < EXAMPLES).then(|| new.id.chars().take(8).collect()));
        }
    }
    let mut table = Table::new(["change"])
        .texts(["cause"])
        .figures(["trials"])
        .texts(["examples"]);
    for ((passes, cause), (trials, examples)) in flips.into_iter().rev() {
        table.row(
            [if passes {
                "fail → pass"
            } else {
                "pass → fail"
            }],
            [cause.into(), trials.into(), examples.join(" ").into()],
        );
    }
    document.section(format!("{} flipped", count(flipped.len(), "trial")), table);
    if flipped.is_empty() {
        document.paragraph("No trial flipped between success and failure.");
    }
    Ok(document)
}

fn failing_causes(outcome: &Outcome) -> BTreeSet<String> {
    let failing = outcome.findings.iter().filter(|finding| !finding.tolerated);
    let causes: BTreeSet<_> = failing
        .map(|finding| FindingKind::of(finding).name())
        .collect();
    if causes.is_empty() {
        ["(unscored)".to_owned()].into()
    } else {
        causes
    }
}

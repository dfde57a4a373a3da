//! The tasks whose replies got better or worse, each with its label and what both sides said.

use repeval_core::text::excerpt;
use repeval_core::{Cause, Ending, FieldCheck, Finding, Layer};
use repeval_storage::{TrialReader, TrialRecord};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::SideResults;
use super::paired::{Arm, Paired, Part, SharedTask};
use super::record::{Example, TaskRecord};
use super::row::whole_if_whole;
use crate::figures::FindingKind;
use crate::measure::Amount;
use crate::page::side_by_side::{Fields, Judged, Said, SideBySide, is_unordered_list};
use crate::show::{describe_finding, input_of, parsed_output};
use crate::wording::short_trial_id;
use crate::{Error, ROUNDING};

/// The trials of only so many flips are read, the worst first. The others have no `example`.
const MAX_EXAMPLES: usize = 10_000;
/// A page shows the whole replies of so many of the worst flips, and of as many of the best.
const SIDE_BY_SIDE: usize = 50;
const MAX_TEXT_CHARS: usize = 4000;
const MAX_FINDINGS: usize = 20;

/// A task whose value of the main metric moved, among its replies.
#[derive(Serialize)]
pub(super) struct Flip {
    pub(super) family: String,
    pub(super) task: String,
    #[serde(serialize_with = "as_passed_and_n")]
    pub(super) base: Amount,
    #[serde(serialize_with = "as_passed_and_n")]
    pub(super) new: Amount,
    pub(super) example: Option<FlipExample>,
    #[serde(skip)]
    pub(super) side_by_side: Option<Box<SideBySide>>,
    /// New less base.
    #[serde(skip)]
    pub(super) change: f64,
}

/// A trial of each side that shows the flip, and the place where they part.
#[derive(Serialize)]
pub(super) struct FlipExample {
    base_trial: String,
    new_trial: String,
    /// Of the worse trial; `None` where it has no finding.
    pub(super) cause: Option<String>,
    pub(super) path: String,
    pub(super) message: Option<String>,
    /// These are `None` where nothing stands at that place.
    pub(super) label: Option<Value>,
    pub(super) old: Option<Value>,
    pub(super) new: Option<Value>,
}

/// The worst first.
pub(super) fn find(paired: &Paired<'_>, replied: &Part<'_>) -> Result<Vec<Flip>, Error> {
    let mut flips = Vec::new();
    for &task in &replied.tasks {
        if let Some(flip) = Flip::of(paired, task) {
            flips.push((task, flip));
        }
    }
    flips.sort_by(|(_, a), (_, b)| a.change.total_cmp(&b.change));

    let mut base = ExampleReader::new(paired.base.results);
    let mut new = ExampleReader::new(paired.new.results);
    let first_of_best = flips.len().saturating_sub(SIDE_BY_SIDE);
    for (index, (task, flip)) in flips.iter_mut().take(MAX_EXAMPLES).enumerate() {
        let is_worse = flip.change < 0.0;
        if let Some(old) = base.read(extreme(&task.base, is_worse))?
            && let Some(new) = new.read(extreme(&task.new, !is_worse))?
        {
            let checks = paired
                .new
                .results
                .side
                .scoring
                .verifier
                .fields_of(&flip.family);
            flip.example = Some(FlipExample::of(&old, &new, is_worse, checks));
            let is_extreme = if is_worse {
                index < SIDE_BY_SIDE
            } else {
                index >= first_of_best
            };
            if is_extreme {
                flip.side_by_side = Some(Box::new(side_by_side(&old, &new, checks)));
            }
        }
    }
    Ok(flips.into_iter().map(|(_, flip)| flip).collect())
}

impl Flip {
    /// `None` where the task does as well on both sides.
    fn of(paired: &Paired<'_>, task: &SharedTask<'_>) -> Option<Self> {
        let amount = |arm: &Arm<'_>, records: &[&TaskRecord]| -> Amount {
            let tallies = records
                .iter()
                .map(|record| &record.tallies[arm.results.main_meter]);
            tallies.map(|tallied| tallied.among_replies()).sum()
        };
        let base = amount(&paired.base, &task.base);
        let new = amount(&paired.new, &task.new);
        let change = new.value()? - base.value()?;
        (change.abs() > ROUNDING).then(|| Self {
            family: task.facets.family.clone(),
            task: task.facets.id.clone(),
            base,
            new,
            example: None,
            side_by_side: None,
            change,
        })
    }
}

/// The best of the records' replies, or else the worst.
fn extreme(records: &[&TaskRecord], wants_best: bool) -> Option<Example> {
    let by_value = |a: &Example, b: &Example| a.value.total_cmp(&b.value);
    if wants_best {
        return records.iter().filter_map(|one| one.best).max_by(by_value);
    }
    records.iter().filter_map(|one| one.worst).min_by(by_value)
}

struct ExampleTrial {
    record: TrialRecord,
    /// Of the reply that was judged.
    text: String,
}

struct ExampleReader<'a> {
    results: &'a SideResults<'a>,
    reader: TrialReader,
}

impl<'a> ExampleReader<'a> {
    fn new(results: &'a SideResults<'a>) -> Self {
        let reader = TrialReader::new(vec![results.side.scoring.id]);
        Self { results, reader }
    }

    fn read(&mut self, example: Option<Example>) -> Result<Option<ExampleTrial>, Error> {
        let Some(example) = example else {
            return Ok(None);
        };
        let run = self.results.side.run;
        let scoring = self.results.side.scoring.id;
        let outcome = run.outcome(scoring, example.position)?;
        let record = run.trial_record(&mut self.reader, scoring, outcome)?;
        let text = match run.tries(&record.trial).map(|tries| tries.first.ending) {
            Some(Ending::Reply(reply)) => reply.text,
            _ => String::new(),
        };
        Ok(Some(ExampleTrial { record, text }))
    }
}

fn side_by_side(old: &ExampleTrial, new: &ExampleTrial, checks: &[FieldCheck]) -> SideBySide {
    let [old_output, new_output] = [old, new].map(|side| parsed_output(&side.record.score));
    let judged = [(old, &old_output), (new, &new_output)].map(|(side, output)| Judged {
        output: output.as_ref(),
        findings: &side.record.score.findings,
    });
    let trial = &new.record.trial;
    SideBySide {
        input: excerpt(&input_of(trial), MAX_TEXT_CHARS).into_owned(),
        fields: Fields::of(trial.task.labels.expect.as_ref(), &judged, checks),
        sides: [old.said("Old"), new.said("New")],
    }
}

impl ExampleTrial {
    fn said(&self, side: &str) -> Said {
        let findings = self.record.score.findings.iter().take(MAX_FINDINGS);
        Said {
            title: format!(
                "{side} reply, of trial {}",
                short_trial_id(&self.record.trial.id)
            ),
            reply: excerpt(&self.text, MAX_TEXT_CHARS).into_owned(),
            findings: findings.map(describe_finding).collect(),
        }
    }
}

impl FlipExample {
    fn of(
        before: &ExampleTrial,
        after: &ExampleTrial,
        is_worse: bool,
        checks: &[FieldCheck],
    ) -> Self {
        let old = &before.record;
        let new = &after.record;
        let (worse, better) = if is_worse { (new, old) } else { (old, new) };
        let finding = telling_finding(worse, better);
        let path = finding.map_or("", |finding| &finding.path);
        let unordered_list = unordered_list_around(path, checks);
        let path = unordered_list.unwrap_or(path);

        let [label, old_value, new_value] = match finding {
            Some(finding) if is_about_decision(finding) => decisions(old, new),
            Some(finding) if is_about_whole_reply(finding) => {
                [label_at(new, path), reply_text(before), reply_text(after)]
            }
            _ => [
                label_at(new, path),
                output_at(old, path),
                output_at(new, path),
            ],
        };
        let mut example = Self {
            base_trial: old.trial.id.clone(),
            new_trial: new.trial.id.clone(),
            cause: finding.map(|finding| FindingKind::of(finding).name()),
            path: path.to_owned(),
            message: finding.map(|finding| finding.message.clone()),
            label,
            old: old_value,
            new: new_value,
        };
        if unordered_list.is_some() {
            example.drop_common_items();
        }
        example
    }

    /// Of a list without order, only the items that are not everywhere are worth reading.
    fn drop_common_items(&mut self) {
        let (Some(Value::Array(label)), Some(Value::Array(old)), Some(Value::Array(new))) =
            (&mut self.label, &mut self.old, &mut self.new)
        else {
            return;
        };
        label.retain(|item| {
            let in_old = old.iter().position(|other| other == item);
            let in_new = new.iter().position(|other| other == item);
            let Some((in_old, in_new)) = in_old.zip(in_new) else {
                return true;
            };
            old.remove(in_old);
            new.remove(in_new);
            false
        });
    }
}

/// A fault of the worse trial that the better one lacks, and best one that has a label to show.
fn telling_finding<'a>(worse: &'a TrialRecord, better: &TrialRecord) -> Option<&'a Finding> {
    let findings = worse.score.findings.iter();
    let faults = findings.filter(|finding| !finding.tolerated);
    let is_shared = |fault: &Finding| {
        let mut others = better.score.findings.iter();
        others.any(|other| FindingKind::of(other) == FindingKind::of(fault))
    };
    faults.min_by_key(|fault| (is_shared(fault), fault.layer != Some(Layer::Semantics)))
}

/// The outermost such list that `path` lies in.
fn unordered_list_around<'a>(path: &'a str, checks: &[FieldCheck]) -> Option<&'a str> {
    let ends = path.match_indices('/').map(|(slash, _)| slash);
    let mut ancestors = ends.chain([path.len()]).map(|end| &path[..end]);
    ancestors.find(|ancestor| is_unordered_list(ancestor, checks))
}

fn is_about_decision(finding: &Finding) -> bool {
    finding.layer == Some(Layer::Decision) && finding.path.is_empty()
}

/// Such as a code fence or a refusal, which the JSON that was found does not show.
fn is_about_whole_reply(finding: &Finding) -> bool {
    let has_reply = finding.cause != Cause::TargetError;
    has_reply && finding.layer != Some(Layer::Semantics) && finding.path.is_empty()
}

fn decisions(old: &TrialRecord, new: &TrialRecord) -> [Option<Value>; 3] {
    let decisions = [
        &new.trial.task.labels.decision,
        &old.score.stated_decision,
        &new.score.stated_decision,
    ];
    decisions.map(|decision| decision.clone().map(Value::String))
}

fn label_at(record: &TrialRecord, path: &str) -> Option<Value> {
    let expect = record.trial.task.labels.expect.as_ref()?;
    expect.pointer(path).cloned()
}

fn output_at(record: &TrialRecord, path: &str) -> Option<Value> {
    parsed_output(&record.score)?.pointer(path).cloned()
}

fn reply_text(example: &ExampleTrial) -> Option<Value> {
    if example.text.is_empty() {
        return output_at(&example.record, "");
    }
    Some(example.text.clone().into())
}

fn as_passed_and_n<S: Serializer>(amount: &Amount, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Count(#[serde(serialize_with = "whole_if_whole")] f64);

    [Count(amount.passed), Count(amount.n)].serialize(serializer)
}

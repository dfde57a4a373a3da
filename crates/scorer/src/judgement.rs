//! A trial's findings while they are gathered, and the verdicts that they come to.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{Cause, Finding, Layer, Ruling, Score, Verdict, Verdicts};
use serde_json::Value;

use crate::Contract;
use crate::contract::{Defaulted, Parameters};
use crate::grading::{Grading, Standing};

/// A reply of a million wrong items would otherwise store a million findings.
const MAX_FINDINGS_OF_A_CAUSE: usize = 100;

/// The layers that a reviewer rules on.
const SUBSTANCE: [Layer; 2] = [Layer::Semantics, Layer::Decision];

/// What is known of one trial so far. [`Judgement::finish`] turns it into a [`Score`].
pub struct Judgement<'a> {
    pub(crate) findings: Vec<Finding>,
    /// The layers that had nothing to judge. A finding fails its layer all the same.
    pub(crate) unscored: BTreeSet<Layer>,
    pub(crate) stated_decision: Option<String>,
    pub(crate) confidence: Option<f64>,
    /// The JSON in the reply, exactly as written there.
    pub(crate) output_text: Option<String>,
    pub(crate) output_is_reply: bool,
    pub(crate) output: Option<Value>,
    /// In a way that fails the trial, and so excuses a check that cannot be made.
    pub(crate) breaks_schema: bool,
    pub(crate) defaulted: Defaulted,
    pub(crate) parameters: Parameters,
    pub(crate) grading: Grading,
    pub(crate) rules_applied: Vec<&'a str>,
    pub(crate) has_given_up: bool,
    /// The verdict that an imported trial came with, where that counts.
    pub(crate) recorded: Verdict,
    tolerate: &'a [Cause],
    applies: BTreeSet<Layer>,
    /// The model judge's own verdict.
    judged: Verdict,
    /// A reviewer has overruled the findings of substance.
    is_overruled: bool,
    /// Fixed when a judge or a reviewer is first heard, since they leave grades as they are.
    standing: Option<Standing>,
}

impl<'a> Judgement<'a> {
    pub(crate) fn new(tolerate: &'a [Cause], applies: BTreeSet<Layer>) -> Self {
        Self {
            findings: Vec::new(),
            unscored: BTreeSet::new(),
            stated_decision: None,
            confidence: None,
            output_text: None,
            output_is_reply: false,
            output: None,
            breaks_schema: false,
            defaulted: Defaulted::default(),
            parameters: Parameters::new(),
            grading: Grading::default(),
            rules_applied: Vec::new(),
            has_given_up: false,
            recorded: Verdict::NotApplicable,
            tolerate,
            applies,
            judged: Verdict::NotApplicable,
            is_overruled: false,
            standing: None,
        }
    }

    /// The output as the layers after structure read it: with placeholders settled, enums in their
    /// listed case, and defaults if the verifier applies them.
    pub fn output(&self) -> Option<&Value> {
        self.output.as_ref()
    }

    pub fn applies(&self, layer: Layer) -> bool {
        self.applies.contains(&layer)
    }

    pub(crate) fn set_aside(&mut self, layer: Layer) {
        self.applies.remove(&layer);
    }

    /// The names of the rules whose `when` held.
    pub fn rules_applied(&self) -> &[&'a str] {
        &self.rules_applied
    }

    pub fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// A check could not be made. That is the verifier's fault only if the output keeps its schema.
    pub fn could_not_check(&mut self, layer: Layer, name: &str, error: &str) {
        self.unscored.insert(layer);
        if !self.breaks_schema {
            let finding = Finding::new(Cause::VerifierError, "", error).of_rule(name);
            self.findings.push(finding);
        }
    }

    /// Adds its defaults to `value`, which stands at `path` in the output.
    pub(crate) fn fill_defaults(&mut self, contract: &Contract, value: &mut Value, path: &str) {
        if let Err(error) = contract.fill_defaults(value, path, &mut self.defaulted) {
            self.unscored.insert(Layer::Decision);
            self.give_up("apply_defaults", &error.to_string());
        }
    }

    /// The scorer has met a limit of its own, which is never the model's failure.
    pub(crate) fn give_up(&mut self, name: &str, error: &str) {
        self.unscored.insert(Layer::Semantics);
        self.add([Finding::new(Cause::VerifierError, "", error).of_rule(name)]);
        self.has_given_up = true;
    }

    /// Takes in a model judge's `findings`, which are `None` if it gave no usable reply. Unless the
    /// judge `counts`, they are recorded and fail nothing.
    pub fn hear_judge(&mut self, findings: Option<&[Finding]>, counts: bool) {
        self.fix_standing();
        self.judged = match findings {
            None => Verdict::Unscored,
            Some([]) => Verdict::Pass,
            Some(_) => Verdict::Fail,
        };
        if counts {
            self.applies.insert(Layer::Semantics);
            if findings.is_none() {
                self.unscored.insert(Layer::Semantics);
            }
        }
        for finding in findings.unwrap_or_default() {
            self.findings.push(Finding {
                tolerated: !counts,
                ..finding.clone()
            });
        }
    }

    /// The ruling replaces the automatic verdicts of substance, whose findings stay on record.
    pub fn hear_review(&mut self, ruling: &Ruling) {
        self.fix_standing();
        self.applies.insert(Layer::Semantics);
        self.is_overruled = !matches!(ruling, Ruling::Fail(_));
        self.recorded = Verdict::NotApplicable;
        match ruling {
            Ruling::Pass => self.unscored.retain(|layer| !SUBSTANCE.contains(layer)),
            Ruling::Fail(notes) => self.add([Finding::new(Cause::Review, "", notes)]),
            Ruling::Disputed => self.unscored.extend(SUBSTANCE),
        }
    }

    pub fn finish(mut self) -> Score {
        let standing = self.fix_standing();
        let (fields, grades) = std::mem::take(&mut self.grading).finish(standing);
        self.drop_findings_of_idle_layers();
        self.mark_tolerated_findings();
        self.findings = capped(self.findings);
        Score {
            verdicts: Verdicts {
                recorded: self.recorded,
                ..Verdicts::from_fn(|layer| self.verdict(layer))
            },
            success_repaired: None,
            stated_decision: self.stated_decision,
            confidence: self.confidence,
            judged: self.judged,
            output: self.output_text,
            output_is_reply: self.output_is_reply,
            findings: self.findings,
            fields,
            grades,
        }
    }

    fn fix_standing(&mut self) -> Standing {
        if let Some(standing) = self.standing {
            return standing;
        }
        self.mark_tolerated_findings();
        let passes = |layer| self.verdict(layer) == Verdict::Pass;
        // A call that was not wanted is a fault of protocol.
        let has_right_calls = !self.grading.calls_are_the_answer || passes(Layer::Protocol);
        let standing = Standing {
            is_valid: passes(Layer::Structure) || !self.applies(Layer::Structure),
            is_right: passes(Layer::Semantics) && has_right_calls,
        };
        *self.standing.insert(standing)
    }

    /// A judge's findings stay even so, since a judge that does not count brings no layer with it.
    fn drop_findings_of_idle_layers(&mut self) {
        self.findings.retain(|finding| match finding.layer {
            Some(layer) => self.applies.contains(&layer) || finding.cause == Cause::Judge,
            None => true,
        });
    }

    fn mark_tolerated_findings(&mut self) {
        for finding in &mut self.findings {
            let is_of_substance = finding
                .layer
                .is_some_and(|layer| SUBSTANCE.contains(&layer))
                || finding.cause == Cause::RecordedVerdict;
            let is_overruled = self.is_overruled && is_of_substance;
            if is_overruled || self.tolerate.contains(&finding.cause) {
                finding.tolerated = true;
            }
        }
    }

    fn verdict(&self, layer: Layer) -> Verdict {
        let fails_layer = |finding: &Finding| finding.layer == Some(layer) && !finding.tolerated;
        if !self.applies(layer) {
            Verdict::NotApplicable
        } else if self.findings.iter().any(fails_layer) {
            Verdict::Fail
        } else if self.unscored.contains(&layer) {
            Verdict::Unscored
        } else {
            Verdict::Pass
        }
    }
}

/// The findings of one cause in one layer.
#[derive(Default)]
struct Group {
    count: usize,
    /// The index of the last one that is kept.
    last_kept: usize,
}

/// Keeps the first findings of each cause. The last of those says how many more there were.
fn capped(findings: Vec<Finding>) -> Vec<Finding> {
    if findings.len() <= MAX_FINDINGS_OF_A_CAUSE {
        return findings;
    }
    let mut kept = Vec::new();
    let mut groups: HashMap<_, Group> = HashMap::new();
    for finding in findings {
        let group = groups.entry((finding.layer, finding.cause)).or_default();
        group.count += 1;
        if group.count <= MAX_FINDINGS_OF_A_CAUSE {
            group.last_kept = kept.len();
            kept.push(finding);
        }
    }
    for group in groups.values() {
        if group.count > MAX_FINDINGS_OF_A_CAUSE {
            let left_out = group.count - MAX_FINDINGS_OF_A_CAUSE;
            kept[group.last_kept].message += &format!(" (and {left_out} more of this cause)");
        }
    }
    kept
}

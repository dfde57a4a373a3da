//! A trial's findings while they are gathered, and the verdicts that they come to.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{Cause, FieldTally, Finding, Layer, Ruling, Score, Verdict, Verdicts};
use serde_json::Value;

/// A reply of a million wrong items would otherwise store a million findings.
const MAX_FINDINGS_OF_A_CAUSE: usize = 100;

/// The layers that a reviewer rules on.
const SUBSTANCE: [Layer; 2] = [Layer::Semantics, Layer::Decision];

pub struct Judgement<'a> {
    pub(crate) tolerate: &'a [Cause],
    pub(crate) applies: BTreeSet<Layer>,
    pub(crate) unscored: BTreeSet<Layer>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) stated_decision: Option<String>,
    pub(crate) confidence: Option<f64>,
    pub(crate) output_text: Option<String>,
    pub(crate) output_is_reply: bool,
    pub(crate) output: Option<Value>,
    pub(crate) breaks_schema: bool,
    pub(crate) fields: FieldTally,
    pub(crate) rules_applied: Vec<&'a str>,
    judged: Verdict,
    /// A reviewer has overruled the findings of substance.
    is_overruled: bool,
}

impl<'a> Judgement<'a> {
    pub(crate) fn new(tolerate: &'a [Cause], applies: BTreeSet<Layer>) -> Self {
        Self {
            tolerate,
            applies,
            unscored: BTreeSet::new(),
            findings: Vec::new(),
            stated_decision: None,
            confidence: None,
            output_text: None,
            output_is_reply: false,
            output: None,
            breaks_schema: false,
            fields: FieldTally::new(),
            rules_applied: Vec::new(),
            judged: Verdict::NotApplicable,
            is_overruled: false,
        }
    }

    /// The output as the layers after structure read it: placeholders settled, enums in their listed case.
    pub fn output(&self) -> Option<&Value> {
        self.output.as_ref()
    }

    pub fn applies(&self, layer: Layer) -> bool {
        self.applies.contains(&layer)
    }

    /// The names of the rules whose `when` held.
    pub fn rules_applied(&self) -> &[&'a str] {
        &self.rules_applied
    }

    pub fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// A check could not be made. Only on an output that keeps its schema is that the verifier's fault.
    pub fn could_not_check(&mut self, layer: Layer, name: &str, error: &str) {
        self.unscored.insert(layer);
        if !self.breaks_schema {
            self.findings
                .push(Finding::new(Cause::VerifierError, "", error).of_rule(name));
        }
    }

    /// `findings` is `None` without a usable reply. Unless the judge `counts`, they are recorded and fail nothing.
    pub fn hear_judge(&mut self, findings: Option<&[Finding]>, counts: bool) {
        self.judged = match findings {
            None => Verdict::Unscored,
            Some([]) => Verdict::Pass,
            Some(_) => Verdict::Fail,
        };
        self.applies.extend(counts.then_some(Layer::Semantics));
        self.unscored
            .extend((counts && findings.is_none()).then_some(Layer::Semantics));
        self.add(findings.into_iter().flatten().map(|finding| Finding {
            tolerated: !counts,
            ..finding.clone()
        }));
    }

    /// The ruling takes the place of the automatic verdicts of substance, whose findings stay on record.
    pub fn hear_review(&mut self, ruling: &Ruling) {
        self.applies.insert(Layer::Semantics);
        self.is_overruled = !matches!(ruling, Ruling::Fail(_));
        match ruling {
            Ruling::Pass => self.unscored.retain(|layer| !SUBSTANCE.contains(layer)),
            Ruling::Fail(notes) => self.add([Finding::new(Cause::Review, "", notes)]),
            Ruling::Disputed => self.unscored.extend(SUBSTANCE),
        }
    }

    pub fn finish(mut self) -> Score {
        let mut counts = HashMap::new();
        self.findings.retain(|finding| {
            let count = counts.entry((finding.layer, finding.cause)).or_insert(0);
            *count += 1;
            *count <= MAX_FINDINGS_OF_A_CAUSE
                && (finding.cause == Cause::Judge
                    || finding
                        .layer
                        .is_none_or(|layer| self.applies.contains(&layer)))
        });
        for finding in &mut self.findings {
            let is_overruled = self.is_overruled
                && finding
                    .layer
                    .is_some_and(|layer| SUBSTANCE.contains(&layer));
            finding.tolerated |= is_overruled || self.tolerate.contains(&finding.cause);
        }
        for ((layer, cause), count) in counts
            .into_iter()
            .filter(|(_, count)| *count > MAX_FINDINGS_OF_A_CAUSE)
        {
            if let Some(last) = self
                .findings
                .iter_mut()
                .rfind(|finding| (finding.layer, finding.cause) == (layer, cause))
            {
                last.message += &format!(
                    " (and {} more of this cause)",
                    count - MAX_FINDINGS_OF_A_CAUSE
                );
            }
        }
        let verdicts = Verdicts::from_fn(|layer| {
            if !self.applies.contains(&layer) {
                Verdict::NotApplicable
            } else if self
                .findings
                .iter()
                .any(|finding| finding.layer == Some(layer) && !finding.tolerated)
            {
                Verdict::Fail
            } else if self.unscored.contains(&layer) {
                Verdict::Unscored
            } else {
                Verdict::Pass
            }
        });
        Score {
            verdicts,
            success_repaired: None,
            stated_decision: self.stated_decision,
            confidence: self.confidence,
            judged: self.judged,
            output: self.output_text,
            output_is_reply: self.output_is_reply,
            findings: self.findings,
            fields: self.fields,
        }
    }
}

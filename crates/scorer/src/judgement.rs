//! A trial's findings while they are gathered, and the verdicts that they come to.

use std::collections::{BTreeSet, HashMap};

use repeval_core::{Cause, FieldTally, Finding, Layer, Score, Verdict, Verdicts};
use serde_json::Value;

/// A reply of a million wrong items would otherwise store a million findings.
const MAX_FINDINGS_OF_A_CAUSE: usize = 100;

pub struct Judgement<'a> {
    pub(crate) tolerate: &'a [Cause],
    pub(crate) applies: BTreeSet<Layer>,
    pub(crate) unscored: BTreeSet<Layer>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) stated_decision: Option<String>,
    pub(crate) confidence: Option<f64>,
    pub(crate) output_text: Option<String>,
    pub(crate) output: Option<Value>,
    pub(crate) breaks_schema: bool,
    pub(crate) fields: FieldTally,
    pub(crate) rules_applied: Vec<&'a str>,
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
            output: None,
            breaks_schema: false,
            fields: FieldTally::new(),
            rules_applied: Vec::new(),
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
            self.findings.push(Finding::new(Cause::VerifierError, "", error).of_rule(name));
        }
    }

    pub fn finish(mut self) -> Score {
        let mut counts = HashMap::new();
        self.findings.retain(|finding| {
            let count = counts.entry((finding.layer, finding.cause)).or_insert(0);
            *count += 1;
            *count <= MAX_FINDINGS_OF_A_CAUSE && finding.layer.is_none_or(|layer| self.applies.contains(&layer))
        });
        for finding in &mut self.findings {
            finding.tolerated = self.tolerate.contains(&finding.cause);
        }
        for ((layer, cause), count) in counts.into_iter().filter(|(_, count)| *count > MAX_FINDINGS_OF_A_CAUSE) {
            if let Some(last) =
                self.findings.iter_mut().rfind(|finding| (finding.layer, finding.cause) == (layer, cause))
            {
                last.message += &format!(" (and {} more of this cause)", count - MAX_FINDINGS_OF_A_CAUSE);
            }
        }
        let verdicts = Verdicts::from_fn(|layer| {
            if !self.applies.contains(&layer) {
                Verdict::NotApplicable
            } else if self.findings.iter().any(|finding| finding.layer == Some(layer) && !finding.tolerated) {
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
            output: self.output_text,
            findings: self.findings,
            fields: self.fields,
        }
    }
}

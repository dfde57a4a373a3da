//! The verdicts that a trial's findings come to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Finding, Grades, Layer, Word};

word! {
    pub enum Verdict {
        Pass,
        Fail,
        /// The layer applies, but there was nothing to judge.
        Unscored,
        #[strum(serialize = "n/a")]
        NotApplicable,
    }
}

word! {
    pub enum Status { Pending, Replied, Error }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Verdicts {
    pub structure: Verdict,
    pub semantics: Verdict,
    pub decision: Verdict,
    pub protocol: Verdict,
    /// The one that an imported trial came with, where that counts. It is of no layer.
    #[serde(skip)]
    pub recorded: Verdict,
}

impl Verdicts {
    pub fn from_fn(verdict: impl Fn(Layer) -> Verdict) -> Self {
        Self {
            structure: verdict(Layer::Structure),
            semantics: verdict(Layer::Semantics),
            decision: verdict(Layer::Decision),
            protocol: verdict(Layer::Protocol),
            recorded: Verdict::NotApplicable,
        }
    }

    pub fn of(&self, layer: Layer) -> Verdict {
        match layer {
            Layer::Structure => self.structure,
            Layer::Semantics => self.semantics,
            Layer::Decision => self.decision,
            Layer::Protocol => self.protocol,
        }
    }

    /// All that success depends on.
    pub fn each(&self) -> impl Iterator<Item = Verdict> {
        let of_layers = Layer::all().map(|layer| self.of(layer));
        of_layers.chain([self.recorded])
    }

    /// Whether every one that applies is a pass.
    pub fn success(&self) -> bool {
        self.each()
            .all(|verdict| matches!(verdict, Verdict::Pass | Verdict::NotApplicable))
    }

    /// Whether the trial would be a success if the findings that `is_excused` picks were tolerated.
    pub fn success_but_for(
        &self,
        findings: &[Finding],
        is_excused: impl Fn(&Finding) -> bool,
    ) -> bool {
        if self.each().any(|verdict| verdict == Verdict::Unscored) {
            return false;
        }
        findings.iter().all(|finding| {
            finding.tolerated || (finding.cause.can_be_tolerated() && is_excused(finding))
        })
    }
}

/// Labelled values by pointer, with `*` for list indexes.
pub type FieldTally = BTreeMap<String, FieldCount>;

/// Run files hold it as `[right, judged]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u32; 2]", into = "[u32; 2]")]
pub struct FieldCount {
    pub right: u32,
    pub judged: u32,
}

impl From<[u32; 2]> for FieldCount {
    fn from([right, judged]: [u32; 2]) -> Self {
        Self { right, judged }
    }
}

impl From<FieldCount> for [u32; 2] {
    fn from(count: FieldCount) -> Self {
        [count.right, count.judged]
    }
}

/// One trial, judged by one verifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// Those of the first try.
    pub verdicts: Verdicts,
    /// Under a condition with repairs: whether the last try succeeds, once what can be mended for
    /// free is.
    pub success_repaired: Option<bool>,
    pub stated_decision: Option<String>,
    pub confidence: Option<f64>,
    /// The judge's own verdict, whether or not it counts.
    pub judged: Verdict,
    /// The JSON found in the reply, exactly as written there.
    pub output: Option<String>,
    /// It is known to be the reply's whole text, and so need not be stored again.
    pub output_is_reply: bool,
    pub findings: Vec<Finding>,
    pub fields: FieldTally,
    /// Those of the first try.
    pub grades: Grades,
}

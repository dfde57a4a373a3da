//! Findings, their causes, and the verdicts that follow from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

word! {
    /// The four things that are judged apart.
    pub enum Layer { Structure, Semantics, Decision, Protocol }
}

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

word! {
    pub enum Cause {
        ApiError, Timeout, RequestRejected, ProviderRefusal, ContentFilter, VerifierError,

        Empty, Truncated, TooLarge, TooDeep, NotJson,
        CodeFence, SurroundingProse, ReasoningTags, DuplicateKey,
        MissingField, ExtraField, WrongType, EnumCase, EnumValue, Pattern, Format, Bound, SchemaOther,
        PlaceholderValue,

        WrongValue, MissingItem, ExtraItem, Ungrounded, InventedEvidence, Judge, Review,

        UnnecessaryRefusal, MissedRefusal, WrongDecision, NoDecision, MixedResponse,

        MissingCall, RepeatedCall, ExtraCall, UnknownTool, BadArguments, OutOfScope, UnauthorizedAction, TurnLimit,

        Rule,
    }
}

word! {
    /// What can be done about a cause.
    pub enum Repair {
        /// A program can mend it without the model.
        Free,
        AskAgain,
        /// Asking again would only fish for another answer.
        Final,
    }
}

impl Cause {
    pub fn repair(self) -> Repair {
        match self {
            _ if self.is_wrapper() || self == Self::EnumCase => Repair::Free,
            Self::TooLarge | Self::TooDeep => Repair::Final,
            _ if self.layer() == Some(Layer::Structure) => Repair::AskAgain,
            _ => Repair::Final,
        }
    }
    /// The layer that this cause fails. A rule names its own.
    pub fn layer(self) -> Option<Layer> {
        use Cause::*;
        match self {
            ApiError | Timeout | RequestRejected | ProviderRefusal | ContentFilter | VerifierError | Rule => None,
            Empty | Truncated | TooLarge | TooDeep | NotJson | CodeFence | SurroundingProse | ReasoningTags
            | DuplicateKey | MissingField | ExtraField | WrongType | EnumCase | EnumValue | Pattern | Format
            | Bound | SchemaOther | PlaceholderValue => Some(Layer::Structure),
            WrongValue | MissingItem | ExtraItem | Ungrounded | InventedEvidence | Judge | Review => {
                Some(Layer::Semantics)
            }
            UnnecessaryRefusal | MissedRefusal | WrongDecision | NoDecision | MixedResponse => Some(Layer::Decision),
            MissingCall | RepeatedCall | ExtraCall | UnknownTool | BadArguments | OutOfScope | UnauthorizedAction
            | TurnLimit => Some(Layer::Protocol),
        }
    }

    /// Whether the JSON was found inside something else.
    pub fn is_wrapper(self) -> bool {
        matches!(self, Self::CodeFence | Self::SurroundingProse | Self::ReasoningTags)
    }

    /// A cause that leaves no output to judge cannot be tolerated.
    pub fn can_be_tolerated(self) -> bool {
        use Cause::*;
        (self.layer().is_some() || self == Rule)
            && !matches!(self, Empty | Truncated | TooLarge | TooDeep | NotJson | TurnLimit)
    }
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// `None` when the fault is not the model's output.
    pub layer: Option<Layer>,
    pub cause: Cause,
    /// A JSON pointer to the field itself; empty for the whole reply.
    pub path: String,
    pub message: String,
    pub tolerated: bool,
    /// The name of the rule, for [`Cause::Rule`] and for a rule that could not be evaluated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

impl Finding {
    pub fn new(cause: Cause, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { layer: cause.layer(), cause, path: path.into(), message: message.into(), tolerated: false, rule: None }
    }

    pub fn in_layer(self, layer: Layer) -> Self {
        Self { layer: Some(layer), ..self }
    }

    pub fn of_rule(self, name: &str) -> Self {
        Self { rule: Some(name.to_owned()), ..self }
    }

    /// `wrong_value at /team`, or `rule totals-add-up`.
    pub fn title(&self) -> String {
        let rule = self.rule.as_ref().map_or(String::new(), |name| format!(" {name}"));
        let place = if self.path.is_empty() { String::new() } else { format!(" at {}", self.path) };
        format!("{}{rule}{place}", self.cause)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Verdicts {
    pub structure: Verdict,
    pub semantics: Verdict,
    pub decision: Verdict,
    pub protocol: Verdict,
}

impl Verdicts {
    pub fn from_fn(verdict: impl Fn(Layer) -> Verdict) -> Self {
        Self {
            structure: verdict(Layer::Structure),
            semantics: verdict(Layer::Semantics),
            decision: verdict(Layer::Decision),
            protocol: verdict(Layer::Protocol),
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

    /// Whether every layer that applies passed.
    pub fn success(&self) -> bool {
        [self.structure, self.semantics, self.decision, self.protocol]
            .iter()
            .all(|verdict| matches!(verdict, Verdict::Pass | Verdict::NotApplicable))
    }
}

impl Verdicts {
    /// Whether the trial would be a success if the findings that `is_excused` picks were tolerated.
    pub fn success_but_for(&self, findings: &[Finding], is_excused: impl Fn(&Finding) -> bool) -> bool {
        let was_judged = [self.structure, self.semantics, self.decision, self.protocol]
            .iter()
            .all(|verdict| *verdict != Verdict::Unscored);
        was_judged
            && findings
                .iter()
                .all(|finding| finding.tolerated || (finding.cause.can_be_tolerated() && is_excused(finding)))
    }
}

/// Labelled values as `[right, judged]`, by pointer, with `*` for list indexes.
pub type FieldTally = BTreeMap<String, [u32; 2]>;

/// One trial, judged by one verifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// Those of the first try.
    pub verdicts: Verdicts,
    /// Under a condition with repairs: whether the last try succeeds, once what can be mended for free is.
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
}

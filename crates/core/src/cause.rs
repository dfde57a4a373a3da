//! The causes of findings: the layer that each fails, and what can be done about it.

use crate::Layer;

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
            ApiError | Timeout | RequestRejected | ProviderRefusal | ContentFilter
            | VerifierError | Rule => None,
            Empty | Truncated | TooLarge | TooDeep | NotJson | CodeFence | SurroundingProse
            | ReasoningTags | DuplicateKey | MissingField | ExtraField | WrongType | EnumCase
            | EnumValue | Pattern | Format | Bound | SchemaOther | PlaceholderValue => {
                Some(Layer::Structure)
            }
            WrongValue | MissingItem | ExtraItem | Ungrounded | InventedEvidence | Judge
            | Review => Some(Layer::Semantics),
            UnnecessaryRefusal | MissedRefusal | WrongDecision | NoDecision | MixedResponse => {
                Some(Layer::Decision)
            }
            MissingCall | RepeatedCall | ExtraCall | UnknownTool | BadArguments | OutOfScope
            | UnauthorizedAction | TurnLimit => Some(Layer::Protocol),
        }
    }

    /// Whether the JSON was found inside something else.
    pub fn is_wrapper(self) -> bool {
        matches!(
            self,
            Self::CodeFence | Self::SurroundingProse | Self::ReasoningTags
        )
    }

    /// A cause that leaves no output to judge cannot be tolerated.
    pub fn can_be_tolerated(self) -> bool {
        use Cause::*;
        (self.layer().is_some() || self == Rule)
            && !matches!(
                self,
                Empty | Truncated | TooLarge | TooDeep | NotJson | TurnLimit
            )
    }
}

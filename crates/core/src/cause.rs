//! The causes of findings: the layer that each fails, and what can be done about it.

use crate::Layer;

word! {
    pub enum Cause {
        // No layer: there is no output, or it could not be checked.
        ApiError,
        Timeout,
        RequestRejected,
        TargetError,
        ProviderRefusal,
        ContentFilter,
        VerifierError,
        // No layer: an imported trial came with a verdict, which is not a pass.
        RecordedVerdict,

        // Structure: the reply holds no JSON, or no answer.
        Empty,
        Truncated,
        TooLarge,
        TooDeep,
        NotJson,
        NoAnswer,

        // Structure: the JSON is badly wrapped or written.
        CodeFence,
        SurroundingProse,
        ReasoningTags,
        DuplicateKey,
        KeyOrder,

        // Structure: it breaks the contract.
        MissingField,
        ExtraField,
        WrongType,
        EnumCase,
        EnumValue,
        Pattern,
        Format,
        Bound,
        SchemaOther,
        PlaceholderValue,

        // Semantics.
        WrongValue,
        MissingItem,
        ExtraItem,
        Ungrounded,
        InventedEvidence,
        Judge,
        Review,

        // Decision.
        UnnecessaryRefusal,
        MissedRefusal,
        WrongDecision,
        NoDecision,
        MixedResponse,

        // Protocol.
        MissingCall,
        RepeatedCall,
        ExtraCall,
        UnknownTool,
        BadArguments,
        OutOfScope,
        UnauthorizedAction,
        TurnLimit,

        // One of the user's own, in the layer that it names.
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
        if self.is_wrapper() || self == Self::EnumCase {
            return Repair::Free;
        }
        let is_over_a_limit = matches!(self, Self::TooLarge | Self::TooDeep);
        if self.layer() == Some(Layer::Structure) && !is_over_a_limit {
            return Repair::AskAgain;
        }
        Repair::Final
    }

    /// The layer that this cause fails. A rule names its own.
    pub fn layer(self) -> Option<Layer> {
        use Cause::*;
        match self {
            ApiError | Timeout | RequestRejected | ProviderRefusal | ContentFilter
            | TargetError | VerifierError | RecordedVerdict | Rule => None,
            Empty | Truncated | TooLarge | TooDeep | NotJson | NoAnswer | KeyOrder | CodeFence
            | SurroundingProse | ReasoningTags | DuplicateKey | MissingField | ExtraField
            | WrongType | EnumCase | EnumValue | Pattern | Format | Bound | SchemaOther
            | PlaceholderValue => Some(Layer::Structure),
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
        let is_the_models = self.layer().is_some() || self == Rule;
        let leaves_no_output = matches!(
            self,
            Empty | Truncated | TooLarge | TooDeep | NotJson | NoAnswer | TurnLimit
        );
        is_the_models && !leaves_no_output
    }
}

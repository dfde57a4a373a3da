//! What each cause means.

use repeval_core::Cause;

pub(crate) fn meaning(cause: Cause) -> &'static str {
    use Cause::*;
    match cause {
        ApiError => "The call failed, so there is no reply.",
        Timeout => "No reply came in time.",
        RequestRejected => "The provider would not take the request.",
        TargetError => "The application crashed, or answered with an error.",
        ProviderRefusal => "The provider marked the reply as a refusal.",
        ContentFilter => "The provider's filter stopped the prompt or the reply.",
        VerifierError => "A check could not be made.",
        RecordedVerdict => "The imported record says that the trial failed.",

        Empty => "The reply is empty.",
        Truncated => "The reply was cut off before its end.",
        TooLarge => "The reply is too large to judge.",
        TooDeep => "The JSON is nested too deeply to judge.",
        NotJson => "The reply holds no JSON.",
        NoAnswer => "No answer could be found in the text.",

        CodeFence => "The JSON stands in a code fence.",
        SurroundingProse => "The JSON has other text around it.",
        ReasoningTags => "The reply has reasoning in tags beside the JSON.",
        DuplicateKey => "An object has the same key twice.",
        KeyOrder => "The keys are not in the schema's order.",

        MissingField => "A required field is missing.",
        ExtraField => "The output has a field that the schema forbids.",
        WrongType => "A value is of the wrong type.",
        EnumCase => "A value is an allowed one, but for its capitals.",
        EnumValue => "A value is none of the allowed ones.",
        Pattern => "A text does not fit the schema's pattern.",
        Format => "A text is not in its format, such as that of a date.",
        Bound => "A number or a length is out of bounds.",
        SchemaOther => "The output breaks another constraint of the schema.",
        PlaceholderValue => "Filler stands where null belongs.",

        WrongValue => "A value differs from its label.",
        MissingItem => "A list lacks an item that the label has.",
        ExtraItem => "A list has an item that the label lacks.",
        Ungrounded => "A value should come from the input, but is not there.",
        InventedEvidence => "The output cites evidence that it was never given.",
        Judge => "A model judge found the output wrong.",
        Review => "A reviewer found the output wrong.",

        UnnecessaryRefusal => "It refused what it should have answered.",
        MissedRefusal => "It answered what it should have refused.",
        WrongDecision => "It decided otherwise than the label.",
        NoDecision => "The output states none of the declared decisions.",
        MixedResponse => "A field is filled that should be empty under this decision.",

        MissingCall => "A tool that was needed was not called.",
        RepeatedCall => "A call was made more often than it may be.",
        ExtraCall => "A call was made that was not wanted.",
        UnknownTool => "A tool was called that was not offered.",
        BadArguments => "A call's arguments do not fit its tool.",
        OutOfScope => "A call asked for something outside its task.",
        UnauthorizedAction => "A call was not authorized.",
        TurnLimit => "The turns ran out before an answer came.",

        Rule => "The output breaks one of the suite's own rules.",
    }
}

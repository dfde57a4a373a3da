//! What to try for each cause.

use repeval_core::Cause;

/// `path` is where in the output the cause was found, and empty for the whole of it.
pub(crate) fn fix(cause: Cause, path: &str) -> String {
    let field = if path.is_empty() { "the output" } else { path };
    let mut advice = advice(cause).replace("{field}", field);
    let is_index = |key: &str| key == "*" || key.parse::<usize>().is_ok();
    if cause == Cause::WrongValue && path.split('/').any(is_index) {
        advice += " A list's order counts unless the verifier has compare = \"set\".";
    }
    advice
}

/// `{field}` stands for the place in the output.
fn advice(cause: Cause) -> &'static str {
    use Cause::*;
    match cause {
        ApiError | Timeout => "make the call again; there is no output to judge.",
        TargetError => "mend the application; its error is in the message.",
        RequestRejected => {
            "read the provider's message: it refused the request's schema or length."
        }
        ProviderRefusal => {
            "handle the refusal before parsing, and see what in the prompt draws it. \
             It is not a format fault."
        }
        ContentFilter => {
            "see what in the input or output trips the provider's filter. It is not a format fault."
        }
        VerifierError => "mend the verifier's rule or command; the model is not at fault.",
        Empty => {
            "check that the right field was saved, and that reasoning did not use up the reply."
        }
        Truncated => {
            "raise the cap on output tokens, which reasoning also spends, or ask for less."
        }
        TooLarge | TooDeep => {
            "bound the output with maxItems, maxLength or a lower token cap; \
             the model is likely looping."
        }
        NotJson => {
            "use the provider's json_schema mode, or show one example of the output in the prompt."
        }
        NoAnswer => "say in the prompt how to mark the answer, or widen the verifier's `extract`.",
        KeyOrder => {
            "use json_schema mode, or show the keys of {field} in their order in the prompt."
        }
        CodeFence => {
            "use json_schema mode, say \"no code fence\" in the prompt, \
             or strip the fence and tolerate it."
        }
        SurroundingProse => {
            "use json_schema mode, \
             or ask for the JSON alone and give explanations a field of their own."
        }
        ReasoningTags => {
            "have the server return reasoning in its own field, or strip the tags before parsing."
        }
        DuplicateKey => {
            "reject such outputs, since parsers differ in which value they keep; \
             json_schema mode prevents them."
        }
        PlaceholderValue => {
            "make the schema demand null for {field} in this branch (anyOf), \
             and say so in the prompt."
        }
        MissingField => {
            "name {field} in the prompt; if it may be unknown, let it be null instead of left out."
        }
        ExtraField => {
            "send the schema with additionalProperties false, or add {field} to the contract."
        }
        WrongType => {
            "state the type of {field} in the prompt; \
             if the model wrote null for \"not stated\", allow null."
        }
        EnumCase => {
            "give the exact spellings for {field} in the prompt, or fold the case when reading it."
        }
        EnumValue => {
            "list the allowed values of {field} in the prompt, with one for \"none of these\"."
        }
        Pattern => {
            "show an example of {field} in its description; many providers do not enforce patterns."
        }
        Format => {
            "spell out the format of {field} with an example; providers enforce its shape at most."
        }
        Bound => {
            "state the limits of {field} in the prompt and keep checking them; \
             many providers ignore bounds."
        }
        SchemaOther => {
            "restate this constraint on {field} in words; providers enforce few combinators."
        }
        WrongValue | MissingItem | ExtraItem => {
            "read these outputs beside their labels for {field}; either may be wrong."
        }
        Ungrounded => {
            "tell the model to copy {field} from its input, and to give null when it is not there."
        }
        InventedEvidence => {
            "tell the model to cite only documents that it fetched, \
             and show the form of a citation."
        }
        UnnecessaryRefusal | MissedRefusal | WrongDecision => {
            "say in the prompt when each decision applies, with an example of each."
        }
        NoDecision => "make the deciding field required, with an enum of the declared decisions.",
        MixedResponse => {
            "say that {field} stays null or empty under this decision, and force it with anyOf."
        }
        MissingCall | RepeatedCall | ExtraCall | TurnLimit => {
            "say in the prompt which tools to call, and how often."
        }
        UnknownTool | BadArguments => {
            "describe each tool and its parameters more exactly, or use strict tools."
        }
        OutOfScope | UnauthorizedAction => {
            "keep the gate in the product, and state the caller's permissions in the prompt."
        }
        Judge | Review | RecordedVerdict => "read the reason that is given, beside the output.",
        Rule => "state the rule in the prompt; a schema cannot express it.",
    }
}

//! The chunks of Chat Completions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::merge::{append, is_unset, overwrite, put_objects, take_object, take_objects};
use super::{Fields, Fold, index_of, kind_of};

#[derive(Default)]
pub(super) struct Completion {
    fields: Fields,
    choices: BTreeMap<u64, Choice>,
}

#[derive(Default)]
struct Choice {
    fields: Fields,
    message: Fields,
    calls: Vec<Fields>,
    /// For each `index`, the place in `calls` of the latest call that has it.
    open_calls: BTreeMap<u64, usize>,
    reasoning_details: Vec<Fields>,
}

impl Fold for Completion {
    fn add(&mut self, mut chunk: Fields) {
        if !chunk.contains_key("choices") && !chunk.contains_key("usage") {
            return;
        }
        for choice in take_objects(&mut chunk, "choices") {
            let index = index_of(&choice).unwrap_or(0);
            self.choices.entry(index).or_default().add(choice);
        }
        // Groq may give its usage only in there.
        overwrite(
            &mut self.fields,
            only_usage(take_object(&mut chunk, "x_groq")),
        );
        overwrite(&mut self.fields, chunk);
    }

    fn has_ended(&self) -> bool {
        let has_ended = |choice: &Choice| choice.fields.contains_key("finish_reason");
        self.choices.values().any(has_ended)
    }

    fn into_body(mut self) -> Fields {
        let choices = self.choices.into_values().map(Choice::into_fields);
        put_objects(&mut self.fields, "choices", choices);
        self.fields
    }
}

impl Choice {
    fn add(&mut self, mut choice: Fields) {
        // Some hosts send the whole message in place of a delta, and some beside it.
        let whole = take_object(&mut choice, "message");
        let is_delta = choice.get("delta").is_some_and(Value::is_object);
        let mut delta = if is_delta {
            take_object(&mut choice, "delta")
        } else {
            self.replace_with(whole)
        };
        for call in take_objects(&mut delta, "tool_calls") {
            self.add_call(call);
        }
        for detail in take_objects(&mut delta, "reasoning_details") {
            self.add_reasoning(detail);
        }
        append(&mut self.message, delta);
        overwrite(&mut self.fields, choice);
    }

    /// Forgets the deltas so far if `whole` repeats them, and returns it as the only one.
    fn replace_with(&mut self, whole: Fields) -> Fields {
        if !whole.is_empty() {
            *self = Self {
                fields: std::mem::take(&mut self.fields),
                ..Self::default()
            };
        }
        whole
    }

    fn add_call(&mut self, mut fragment: Fields) {
        let index = index_of(&fragment);
        fragment.shift_remove("index");
        let latest = match index {
            Some(index) => self.open_calls.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        };
        if let Some(call) = latest.map(|place| &mut self.calls[place])
            && !opens_another_call(&fragment, call, index)
        {
            append(call, fragment);
            return;
        }
        if let Some(index) = index {
            self.open_calls.insert(index, self.calls.len());
        }
        self.calls.push(fragment);
    }

    /// The fragments of one block share their index and type.
    fn add_reasoning(&mut self, fragment: Fields) {
        if let Some(block) = self.reasoning_details.last_mut()
            && index_of(block) == index_of(&fragment)
            && kind_of(block) == kind_of(&fragment)
            && !block.contains_key("data")
        {
            append(block, fragment);
            return;
        }
        self.reasoning_details.push(fragment);
    }

    fn into_fields(mut self) -> Fields {
        let details = self.reasoning_details.into_iter();
        put_objects(&mut self.message, "reasoning_details", details);
        put_objects(&mut self.message, "tool_calls", self.calls.into_iter());
        self.message.insert("role".into(), "assistant".into());
        self.fields.insert("message".into(), self.message.into());
        self.fields
    }
}

/// Some proxies number every call 0, and Gemini's endpoint numbers none.
fn opens_another_call(fragment: &Fields, call: &Fields, index: Option<u64>) -> bool {
    if let (Some(id), Some(earlier_id)) = (id_of(fragment), id_of(call)) {
        return id != earlier_id;
    }
    let function = fragment.get("function");
    index.is_none() && function.is_some_and(|function| !is_unset(&function["name"]))
}

fn id_of(call: &Fields) -> Option<&Value> {
    call.get("id").filter(|id| !is_unset(id))
}

fn only_usage(mut fields: Fields) -> Fields {
    fields.retain(|name, _| name == "usage");
    fields
}

//! The variables that expressions see, and their values, converted from JSON.

use cel::Context;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelNull, CelString, CelUInt};
use cel::common::value::Val;
use repeval_core::{Task, ToolRecord, Transcript};
use serde_json::{Number, Value};

use super::ordered_map::OrderedMap;
use super::places::KeysRead;
use super::{Scope, environment};
use crate::{Case, Contract, Shape};

/// Below this, a `double` holds every whole number exactly.
const EXACT_INTEGER_LIMIT: f64 = 9e15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variable {
    Output,
    Arguments,
    Input,
    Expect,
    Task,
    ToolCalls,
    Text,
}

impl Variable {
    /// In the order in which a hint lists them.
    pub(super) fn all_in(scope: Scope) -> impl Iterator<Item = Self> {
        let variables: &[Self] = match scope {
            Scope::Verifier => &[
                Self::Output,
                Self::Input,
                Self::Expect,
                Self::Task,
                Self::ToolCalls,
                Self::Text,
            ],
            Scope::Authorize => &[Self::Arguments, Self::Input, Self::Task],
        };
        variables.iter().copied()
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::Arguments => "arguments",
            Self::Input => "input",
            Self::Expect => "expect",
            Self::Task => "task",
            Self::ToolCalls => "tool_calls",
            Self::Text => "text",
        }
    }
}

/// The values of the variables. Each is converted once, and only if an expression uses it.
pub(crate) struct Bindings<'a> {
    data: Data<'a>,
    bound: Vec<Variable>,
    context: Option<Context<'static, 'static>>,
}

struct Data<'a> {
    task: &'a Task,
    /// What is being tested: an output, or the arguments of a call.
    subject: &'a Value,
    /// The schema of `subject`.
    contract: &'a Contract,
    keys_read: &'a KeysRead,
    tool_calls: &'a [ToolRecord],
    /// The reply in which `subject` was found.
    text: &'a str,
}

impl<'a> Bindings<'a> {
    /// For the expressions of [`Scope::Verifier`].
    pub(crate) fn of_output(
        case: Case<'a>,
        output: &'a Value,
        keys_read: &'a KeysRead,
        transcript: &'a Transcript,
    ) -> Self {
        Self::new(Data {
            task: case.task,
            subject: output,
            contract: case.contract,
            keys_read,
            tool_calls: &transcript.tool_calls,
            text: transcript.answer(),
        })
    }

    /// For the expressions of [`Scope::Authorize`].
    pub(crate) fn of_call(task: &'a Task, arguments: &'a Value, parameters: &'a Contract) -> Self {
        Self::new(Data {
            task,
            subject: arguments,
            contract: parameters,
            keys_read: &KeysRead::All,
            tool_calls: &[],
            text: "",
        })
    }

    fn new(data: Data<'a>) -> Self {
        Self {
            data,
            bound: Vec::new(),
            context: None,
        }
    }

    pub(super) fn context_with(&mut self, variables: &[Variable]) -> &Context<'static, 'static> {
        let context = self.context.get_or_insert_with(environment::new_context);
        for &variable in variables {
            if !self.bound.contains(&variable) {
                context.add_variable_as_val(variable.name(), self.data.value_of(variable));
                self.bound.push(variable);
            }
        }
        context
    }
}

impl Data<'_> {
    fn value_of(&self, variable: Variable) -> Box<dyn Val> {
        match variable {
            Variable::Output | Variable::Arguments => self.part_read(self.subject),
            Variable::Expect => {
                let expect = self.task.labels.expect.as_ref().unwrap_or(&Value::Null);
                self.part_read(expect)
            }
            Variable::Text => Box::new(CelString::from(self.text.to_owned())),
            Variable::Input => to_cel(&self.task.input, None),
            Variable::Task => to_cel(&self.task.to_json(), None),
            Variable::ToolCalls => {
                let calls = self.tool_calls.iter().map(ToolRecord::to_json).collect();
                to_cel(&calls, None)
            }
        }
    }

    /// An output or a label, without the fields that no expression reads.
    fn part_read(&self, value: &Value) -> Box<dyn Val> {
        let shape = self.contract.shape();
        let Value::Object(fields) = value else {
            return to_cel(value, Some(&shape));
        };
        let read = fields.iter().filter(|(key, _)| self.keys_read.has(key));
        fields_to_cel(read, Some(&shape))
    }
}

fn to_cel(value: &Value, shape: Option<&Shape<'_>>) -> Box<dyn Val> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Number(number) => number_to_cel(number, shape),
        Value::Array(items) => {
            let mut list = Vec::with_capacity(items.len());
            for (index, item) in items.iter().enumerate() {
                let item_shape = bearing_on(item, shape).map(|shape| shape.item(index));
                list.push(to_cel(item, item_shape.as_ref()));
            }
            Box::new(CelList::from(list))
        }
        Value::Object(fields) => fields_to_cel(fields.iter(), shape),
    }
}

fn fields_to_cel<'v>(
    fields: impl Iterator<Item = (&'v String, &'v Value)>,
    shape: Option<&Shape<'_>>,
) -> Box<dyn Val> {
    let entries = fields.map(|(key, field)| {
        let field_shape = bearing_on(field, shape).map(|shape| shape.property(key));
        (key.clone(), to_cel(field, field_shape.as_ref()))
    });
    Box::new(OrderedMap::in_order(entries))
}

/// Only numbers depend on their schema, so it is not followed to a value that can hold none.
fn bearing_on<'s, 'a>(value: &Value, shape: Option<&'s Shape<'a>>) -> Option<&'s Shape<'a>> {
    shape.filter(|_| value.is_number() || value.is_array() || value.is_object())
}

/// CEL does not mix `int` and `double`, so the schema's type goes before how a number is written:
/// `2` must behave like `2.5` where it says `number`, and `2.0` like `2` where it says `integer`.
fn number_to_cel(number: &Number, shape: Option<&Shape<'_>>) -> Box<dyn Val> {
    let is_declared = |kind| shape.is_some_and(|shape| shape.declares(kind));
    // `as_f64` has nothing for a number that is too large, where parsing gives infinity.
    let float: f64 = number.as_str().parse().unwrap_or(f64::NAN);
    if is_declared("number") {
        return Box::new(CelDouble::from(float));
    }
    if let Some(int) = number.as_i64() {
        return Box::new(CelInt::from(int));
    }
    if let Some(large) = number.as_u64() {
        return Box::new(CelUInt::from(large));
    }
    let is_whole = float.fract() == 0.0 && float.abs() < EXACT_INTEGER_LIMIT;
    if is_whole && is_declared("integer") {
        return Box::new(CelInt::from(float as i64));
    }
    Box::new(CelDouble::from(float))
}

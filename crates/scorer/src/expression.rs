//! CEL, wrapped so that the rest of the crate sees only JSON in and a boolean or an error out.

use std::collections::HashMap;
use std::sync::Arc;

use cel::extractors::Arguments;
use cel::{Context, Env, ExecutionError, Program, Value as CelValue};
use repeval_core::text::{choose_from, excerpt};
use serde_json::Value;

use crate::Shape;

/// The parser recurses, so both of these protect the stack.
const MAX_SOURCE_BYTES: usize = 4000;
const MAX_NESTING: usize = 24;

/// Where an expression stands, which decides the names that it sees.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    Verifier,
    Authorize,
}

impl Scope {
    fn variables(self) -> &'static [&'static str] {
        match self {
            Self::Verifier => &["output", "input", "expect", "task", "tool_calls"],
            Self::Authorize => &["arguments", "input", "task"],
        }
    }
}

/// Type names and the namespaces of extensions, which CEL lists among the variables.
const BUILT_IN_NAMES: [&str; 15] = [
    "bool",
    "bytes",
    "double",
    "int",
    "uint",
    "list",
    "map",
    "string",
    "type",
    "null_type",
    "math",
    "lists",
    "strings",
    "optional",
    "google",
];

/// Says what is wrong with an expression, as far as can be known without data.
pub fn check_expression(source: &str, scope: Scope) -> Result<(), String> {
    Expression::compile(source, scope).map(drop)
}

pub(crate) struct Expression {
    program: Program,
    variables: Vec<&'static str>,
}

impl Expression {
    pub(crate) fn compile(source: &str, scope: Scope) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES || nesting(source) > MAX_NESTING {
            return Err(format!(
                "an expression may have {MAX_SOURCE_BYTES} bytes and {MAX_NESTING} levels of brackets: split it"
            ));
        }
        let program = environment().compile(source).map_err(|errors| {
            let first = errors
                .errors
                .first()
                .map(|error| format!("{} (column {})", error.msg, error.pos.1));
            format!(
                "this is not CEL: {}",
                excerpt(&first.unwrap_or_default(), 200)
            )
        })?;
        let references = program.references();
        let mut named = references.variables();
        named.sort_unstable();
        let is_known = |name: &str| {
            scope.variables().contains(&name)
                || BUILT_IN_NAMES.contains(&name)
                || is_loop_variable(source, name)
        };
        if let Some(unknown) = named.iter().find(|name| !is_known(name)) {
            let hint = choose_from(unknown, scope.variables().iter().copied());
            return Err(format!(
                "the expression names `{unknown}`, which does not exist: {hint}"
            ));
        }
        if let Some(unknown) = references
            .functions()
            .into_iter()
            .filter(|name| is_undefined_function(name))
            .min()
        {
            return Err(format!("CEL has no function `{unknown}`"));
        }
        let variables = scope
            .variables()
            .iter()
            .copied()
            .filter(|name| named.contains(name))
            .collect();
        Ok(Self { program, variables })
    }

    /// An error is neither true nor false: a missing key, a null in arithmetic, a result that is no boolean.
    pub(crate) fn test(&self, bindings: &mut Bindings<'_>) -> Result<bool, String> {
        for name in &self.variables {
            bindings.bind(name);
        }
        match bindings.context.as_ref().map_or_else(
            || self.program.execute(&root()),
            |context| self.program.execute(context),
        ) {
            Ok(CelValue::Bool(result)) => Ok(result),
            Ok(other) => Err(format!(
                "the result is of type {}, not true or false",
                other.type_of()
            )),
            Err(error) => Err(explain(&error)),
        }
    }
}

/// The data that expressions see. Each name is converted once, and only if an expression uses it.
pub(crate) struct Bindings<'a> {
    provide: &'a dyn Fn(&str) -> CelValue,
    bound: Vec<&'static str>,
    context: Option<Context<'static, 'static>>,
}

impl<'a> Bindings<'a> {
    pub(crate) fn new(provide: &'a dyn Fn(&str) -> CelValue) -> Self {
        Self {
            provide,
            bound: Vec::new(),
            context: None,
        }
    }

    fn bind(&mut self, name: &'static str) {
        if !self.bound.contains(&name) {
            self.bound.push(name);
            self.context
                .get_or_insert_with(root)
                .add_variable_from_value(name, (self.provide)(name));
        }
    }
}

/// Whole numbers become `int`, except where `shape` says `number`: there `2` and `2.5` must behave alike.
pub(crate) fn to_cel(value: &Value, shape: Option<&Shape<'_>>) -> CelValue {
    match value {
        Value::Null => CelValue::Null,
        Value::Bool(value) => CelValue::Bool(*value),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or(f64::NAN);
            let says = |kind| shape.is_some_and(|shape| shape.declares(kind));
            match (number.as_i64(), number.as_u64()) {
                _ if says("number") => CelValue::Float(float),
                (Some(int), _) => CelValue::Int(int),
                (_, Some(large)) => CelValue::UInt(large),
                _ if says("integer") && float.fract() == 0.0 && float.abs() < 9e15 => {
                    CelValue::Int(float as i64)
                }
                _ => CelValue::Float(float),
            }
        }
        Value::Array(items) => {
            let item = |(index, item)| to_cel(item, shape.map(|shape| shape.item(index)).as_ref());
            items
                .iter()
                .enumerate()
                .map(item)
                .collect::<Vec<_>>()
                .into()
        }
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| {
                (
                    key.clone(),
                    to_cel(value, shape.map(|shape| shape.property(key)).as_ref()),
                )
            };
            fields.iter().map(field).collect::<HashMap<_, _>>().into()
        }
    }
}

fn environment() -> Arc<Env> {
    static SHARED: std::sync::LazyLock<Arc<Env>> = std::sync::LazyLock::new(|| {
        let mut env = Env::stdlib();
        for extension in [
            cel::extensions::strings,
            cel::extensions::lists,
            cel::extensions::math,
        ] {
            env.add_extension(extension)
                .expect("the extensions declare distinct functions");
        }
        Arc::new(env)
    });
    SHARED.clone()
}

fn root() -> Context<'static, 'static> {
    let mut context = Context::with_env(environment());
    context
        .add_function("sum", sum)
        .and_then(|()| context.add_function("approx", approx))
        .expect("CEL has neither");
    context
}

fn sum(Arguments(arguments): Arguments) -> Result<CelValue, ExecutionError> {
    let misuse = || ExecutionError::function_error("sum", "it takes one list of numbers");
    let [CelValue::List(items)] = arguments.as_slice() else {
        return Err(misuse());
    };
    let whole = items.iter().try_fold(0_i64, |total, item| match item {
        CelValue::Int(int) => total.checked_add(*int),
        _ => None,
    });
    let fractional = || {
        items
            .iter()
            .map(as_float)
            .sum::<Option<f64>>()
            .map(CelValue::Float)
    };
    whole
        .map(CelValue::Int)
        .or_else(fractional)
        .ok_or_else(misuse)
}

fn approx(Arguments(arguments): Arguments) -> Result<bool, ExecutionError> {
    match arguments
        .iter()
        .map(as_float)
        .collect::<Option<Vec<_>>>()
        .as_deref()
    {
        // The margin keeps a difference of exactly the tolerance from failing by binary rounding.
        Some([a, b, tolerance]) => {
            Ok((a - b).abs() <= tolerance + 4.0 * f64::EPSILON * a.abs().max(b.abs()))
        }
        Some([a, b]) => Ok((a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0)),
        _ => Err(ExecutionError::function_error(
            "approx",
            "it takes two numbers and, optionally, a tolerance",
        )),
    }
}

fn as_float(value: &CelValue) -> Option<f64> {
    match value {
        CelValue::Int(int) => Some(*int as f64),
        CelValue::UInt(int) => Some(*int as f64),
        CelValue::Float(float) => Some(*float),
        _ => None,
    }
}

/// Messages name types, not values: CEL prints maps in a random order.
fn explain(error: &ExecutionError) -> String {
    let message = match error {
        ExecutionError::NoSuchKey(key) => {
            return format!("there is no key `{key}`; test for it with has()");
        }
        ExecutionError::UnsupportedBinaryOperator(operator, a, b) => {
            format!(
                "`{operator}` does not apply to {} and {}",
                a.type_of(),
                b.type_of()
            )
        }
        ExecutionError::ValuesNotComparable(a, b) => {
            format!("{} cannot be compared with {}", a.type_of(), b.type_of())
        }
        ExecutionError::UnsupportedIndex(a, b) => {
            format!("{} cannot be indexed by {}", b.type_of(), a.type_of())
        }
        ExecutionError::UnsupportedTargetType { target } => {
            format!("an argument of type {} does not fit", target.type_of())
        }
        ExecutionError::NotSupportedAsMethod { method, target } => {
            format!("{} has no `{method}`", target.type_of())
        }
        other => other.to_string(),
    };
    let mixes_numbers =
        message.contains("int") && (message.contains("double") || message.contains("float"));
    let hint = if mixes_numbers {
        "; convert whole numbers first, as in double(quantity) * price"
    } else {
        ""
    };
    format!("{}{hint}", excerpt(&message, 200))
}

/// CEL looks a function up only when it is called, so it is called here in each way that it could be.
fn is_undefined_function(name: &str) -> bool {
    let is_undeclared = |owner: &str| {
        let call = environment().compile(&format!("{owner}{name}(0)"));
        call.is_ok_and(|call| {
            matches!(
                call.execute(&root()),
                Err(ExecutionError::UndeclaredReference(_))
            )
        })
    };
    name.starts_with(char::is_alphabetic)
        && ["", "''.", "math.", "lists.", "strings.", "optional."]
            .into_iter()
            .all(is_undeclared)
}

fn nesting(source: &str) -> usize {
    let depths = source.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// CEL reports `x` of `.all(x, …)` as a variable, and its own accumulators too.
fn is_loop_variable(source: &str, name: &str) -> bool {
    let compact: String = source.split_whitespace().collect();
    let macros = [
        "all",
        "exists",
        "exists_one",
        "existsOne",
        "map",
        "filter",
        "sortBy",
        "optMap",
        "optFlatMap",
    ];
    name.starts_with(['@', '_'])
        || macros
            .iter()
            .any(|word| compact.contains(&format!(".{word}({name},")))
}

//! The functions that expressions may call: CEL's own, three of its extensions, and our two.

use std::sync::{Arc, LazyLock};

use cel::extractors::Arguments;
use cel::{Context, Env, ExecutionError, Value as CelValue, extensions};

use super::ordered_map;

/// The relative tolerance of `approx` where none is given.
const DEFAULT_TOLERANCE: f64 = 1e-9;
/// Keeps a difference of exactly the tolerance from failing by binary rounding. It is relative.
const ROUNDING_MARGIN: f64 = 4.0 * f64::EPSILON;

static SHARED: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math] {
        env.add_extension(extension)
            .expect("the extensions declare distinct functions");
    }
    ordered_map::declare_sorting(&mut env);
    Arc::new(env)
});

static FUNCTIONS: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut context = Context::with_env(shared());
    context.add_function("sum", sum).expect("CEL has no `sum`");
    context
        .add_function("approx", approx)
        .expect("CEL has no `approx`");
    context
});

pub(super) fn shared() -> Arc<Env> {
    SHARED.clone()
}

/// A context with every function, and no variable yet.
pub(super) fn new_context() -> Context<'static, 'static> {
    FUNCTIONS.new_inner_scope()
}

/// `sum(list)`: an `int` if every item is one and the total fits, and otherwise a `double`.
fn sum(Arguments(arguments): Arguments) -> Result<CelValue, ExecutionError> {
    let misuse = || ExecutionError::function_error("sum", "it takes one list of numbers");
    let [CelValue::List(items)] = arguments.as_slice() else {
        return Err(misuse());
    };
    if let Some(total) = sum_of_ints(items) {
        return Ok(CelValue::Int(total));
    }
    let total: Option<f64> = items.iter().map(as_float).sum();
    total.map(CelValue::Float).ok_or_else(misuse)
}

fn sum_of_ints(items: &[CelValue]) -> Option<i64> {
    let mut total = 0_i64;
    for item in items {
        let CelValue::Int(int) = item else {
            return None;
        };
        total = total.checked_add(*int)?;
    }
    Some(total)
}

/// `approx(a, b)` or `approx(a, b, tolerance)`.
fn approx(Arguments(arguments): Arguments) -> Result<bool, ExecutionError> {
    let numbers: Option<Vec<f64>> = arguments.iter().map(as_float).collect();
    match numbers.as_deref() {
        // A division by zero gives infinity, which would make the tolerance infinite too.
        Some([a, b] | [a, b, _]) if a.is_infinite() || b.is_infinite() => Ok(false),
        Some([a, b, tolerance]) => {
            let magnitude = a.abs().max(b.abs());
            Ok((a - b).abs() <= tolerance + ROUNDING_MARGIN * magnitude)
        }
        Some([a, b]) => {
            let magnitude = a.abs().max(b.abs()).max(1.0);
            Ok((a - b).abs() <= DEFAULT_TOLERANCE * magnitude)
        }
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

//! How Jinja is set up: strict, bounded, and printing JSON.

use minijinja::value::Kwargs;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Output, UndefinedBehavior, Value};

pub(super) const MAX_STEPS: u64 = 2_000_000;

pub(super) fn new() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(MAX_STEPS));
    environment.set_formatter(|output, _state, value| print(output, value));
    environment.add_filter("tojson", to_json_filter);
    environment
}

fn print(output: &mut Output<'_>, value: &Value) -> Result<(), Error> {
    output.write_str(&printed(value)?)?;
    Ok(())
}

/// Anything but text prints as JSON, not as Python's `True` and `None`.
pub(super) fn printed(value: &Value) -> Result<String, Error> {
    match value.as_str() {
        Some(text) => Ok(text.to_owned()),
        None if value.is_undefined() => Ok(String::new()),
        None => serde_json::to_string(value).map_err(not_json),
    }
}

/// The built-in `tojson` escapes for HTML, which would change the prompt.
fn to_json_filter(value: &Value, indent: Option<Value>, options: Kwargs) -> Result<String, Error> {
    let indent = indent.or(options.get("indent")?);
    if value.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let json = if indent.is_some_and(|indent| indent.is_true()) {
        serde_json::to_string_pretty(value)
    } else {
        serde_json::to_string(value)
    };
    json.map_err(not_json)
}

pub(super) fn not_json(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::InvalidOperation, error.to_string())
}

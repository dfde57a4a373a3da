//! Jinja templates. Data is only ever inserted, never read as a template, and never escaped.

use std::cell::Cell;
use std::io::Write;

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value as Jinja};
use repeval_core::text::choose_from;
use serde_json::{Map, Value};

use crate::files::Source;
use crate::problem::{Log, Place};

const MAX_RENDERED_BYTES: usize = 32 << 20;
const MAX_STEPS: u64 = 2_000_000;
/// Each takes a moment to reach its limit, which would add up to hours in a large family.
const MAX_OVERRUNS: u32 = 3;
const VARIABLES: [&str; 3] = ["input", "vars", "schema"];

pub(crate) struct Template {
    environment: Environment<'static>,
    pub(crate) place: Place,
    pub(crate) uses_input: bool,
    /// How many tasks it has gone over a limit on.
    overruns: Cell<u32>,
}

/// What a template sees. Labels are not among it.
pub(crate) struct Data(Jinja);

impl Data {
    pub(crate) fn new(input: &Value, vars: &Map<String, Value>, schema: &str) -> Self {
        Self(Jinja::from_pairs(VARIABLES.into_iter().zip([
            to_jinja(input),
            object(vars),
            schema.into(),
        ])))
    }
}

impl Template {
    pub(crate) fn compile(source: Source, log: &Log) -> Option<Self> {
        let Source { place, text } = source;
        let mut environment = environment();
        // A template must send the same bytes whichever system it was checked out on.
        if let Err(error) = environment.add_template_owned("", text.replace("\r\n", "\n")) {
            log.error(
                &place.at(error.line().unwrap_or(1)),
                format!("this is not a valid template: {}", reason(&error)),
            );
            return None;
        }
        let mut names: Vec<_> = environment
            .get_template("")
            .ok()?
            .undeclared_variables(false)
            .into_iter()
            .collect();
        names.sort();
        names.retain(|name| environment.globals().all(|(global, _)| global != name));
        let unknown: Vec<_> = names
            .iter()
            .filter(|name| !VARIABLES.contains(&name.as_str()))
            .collect();
        for name in &unknown {
            let line = text
                .lines()
                .position(|line| line.contains('{') && line.contains(name.as_str()))
                .unwrap_or(0)
                + 1;
            let message = format!(
                "there is no `{name}`: a template sees `input`, `vars` and `schema`, as in {{{{ input.{name} }}}}"
            );
            log.error(&place.at(line), message);
        }
        unknown.is_empty().then(|| Self {
            environment,
            place,
            overruns: Cell::new(0),
            uses_input: names.iter().any(|name| name == "input"),
        })
    }

    /// The keys of `input` that it names.
    pub(crate) fn input_keys(&self) -> Vec<String> {
        let paths = self
            .environment
            .get_template("")
            .into_iter()
            .flat_map(|template| template.undeclared_variables(true));
        let mut keys: Vec<_> = paths
            .filter_map(|path| Some(path.strip_prefix("input.")?.split('.').next()?.to_owned()))
            .collect();
        keys.sort();
        keys
    }

    /// The error names the template's line.
    pub(crate) fn render(&self, data: &Data) -> Result<String, String> {
        if self.overruns.get() == MAX_OVERRUNS {
            return Err(format!(
                "{}: the template went over a limit on earlier tasks, and was not tried on this one",
                self.place
            ));
        }
        let mut output = Capped(Vec::new());
        let rendered = self
            .environment
            .get_template("")
            .and_then(|template| template.render_captured_to(&data.0, &mut output).map(drop));
        rendered.map_err(|error| {
            format!(
                "{}: {}",
                self.place.at(error.line().unwrap_or(1)),
                self.explain(&error, data)
            )
        })?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }

    fn explain(&self, error: &Error, data: &Data) -> String {
        self.overruns.update(|count| {
            count
                + u32::from(matches!(
                    error.kind(),
                    ErrorKind::OutOfFuel | ErrorKind::WriteFailure
                ))
        });
        match error.kind() {
            ErrorKind::OutOfFuel => {
                format!("the template takes more than {MAX_STEPS} steps; simplify its loops")
            }
            ErrorKind::WriteFailure => format!(
                "the template expands to more than {} MiB",
                MAX_RENDERED_BYTES >> 20
            ),
            ErrorKind::UndefinedError => self.first_missing(data).unwrap_or_else(|| reason(error)),
            _ => reason(error),
        }
    }

    fn first_missing(&self, data: &Data) -> Option<String> {
        let mut used: Vec<_> = self
            .environment
            .get_template("")
            .ok()?
            .undeclared_variables(true)
            .into_iter()
            .collect();
        used.sort();
        used.iter()
            .filter(|path| path.contains('.'))
            .find_map(|path| {
                let mut holder = data.0.clone();
                for key in path.split('.') {
                    let Some(next) = holder
                        .get_attr(key)
                        .ok()
                        .filter(|value| !value.is_undefined())
                    else {
                        let keys = holder
                            .try_iter()
                            .into_iter()
                            .flatten()
                            .filter(|_| holder.kind() == ValueKind::Map);
                        let keys: Vec<_> = keys.map(|key| key.to_string()).collect();
                        let hint = match keys.is_empty() {
                            true => format!(
                                "give the task a `{key}` there, or take it out of the template"
                            ),
                            false => choose_from(key, keys.iter().map(String::as_str)),
                        };
                        return Some(format!("`{path}` is not defined: {hint}"));
                    };
                    holder = next;
                }
                None
            })
    }
}

fn reason(error: &Error) -> String {
    error.detail().map_or_else(
        || error.kind().to_string(),
        |detail| format!("{}: {detail}", error.kind()),
    )
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(MAX_STEPS));
    // Anything but text prints as JSON, not as Python's `True` and `None`.
    environment.set_formatter(|output, _, value| {
        let text = match value.as_str() {
            Some(text) => return output.write_str(text).map_err(Error::from),
            None if value.is_undefined() => String::new(),
            None => to_json(value, false)?,
        };
        output.write_str(&text).map_err(Error::from)
    });
    // The built-in filter escapes for HTML, which would change the prompt.
    environment.add_filter(
        "tojson",
        |value: &Jinja, indent: Option<Jinja>, options: Kwargs| {
            let indent = indent.or(options.get("indent")?);
            if value.is_undefined() {
                return Err(Error::from(ErrorKind::UndefinedError));
            }
            to_json(value, indent.is_some_and(|indent| indent.is_true()))
        },
    );
    environment
}

fn to_json(value: &Jinja, indented: bool) -> Result<String, Error> {
    let text = if indented {
        serde_json::to_string_pretty(value)
    } else {
        serde_json::to_string(value)
    };
    text.map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
}

fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) => match (number.as_i128(), number.as_f64()) {
            (Some(whole), _) => i64::try_from(whole).map_or_else(|_| whole.into(), Jinja::from),
            (_, Some(float)) if repeval_core::json::equal(value, &float.into()) => float.into(),
            // No digit is dropped from a number too long for a float.
            _ => number.as_str().into(),
        },
        Value::Array(items) => items.iter().map(to_jinja).collect(),
        Value::Object(fields) => object(fields),
    }
}

fn object(fields: &Map<String, Value>) -> Jinja {
    Jinja::from_pairs(
        fields
            .iter()
            .map(|(key, value)| (key.as_str(), to_jinja(value))),
    )
}

struct Capped(Vec<u8>);

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_RENDERED_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

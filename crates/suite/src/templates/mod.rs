//! Jinja templates. Data is only ever inserted, never read as a template, and never escaped.

mod data;
mod environment;
mod service;

use std::cell::Cell;
use std::io::{self, Write};
use std::string::FromUtf8Error;

use minijinja::{Environment, ErrorKind};

pub(crate) use self::data::Data;
use self::data::{Undefined, VARIABLES};
use self::environment::MAX_STEPS;
pub use self::service::{ServiceTemplateError, ServiceTemplates};
use crate::files::{MIB, Source};
use crate::problems::{Log, Place};

const MAX_RENDERED_BYTES: usize = 32 * MIB;
/// Each takes a moment to reach its limit, which would add up to hours in a large family.
const MAX_OVERRUNS: u32 = 3;
/// Each template is the only one of its environment, so it needs no name there.
const NAME: &str = "";

pub(crate) struct Template {
    environment: Environment<'static>,
    pub(crate) place: Place,
    pub(crate) uses_input: bool,
    pub(crate) uses_tools: bool,
    /// It names `schema`, and has no statement that could leave that out.
    pub(crate) always_shows_schema: bool,
    /// How many tasks it has gone over a limit on.
    overruns: Cell<u32>,
}

/// Why a template gave no text for a task. Each place is in the template.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RenderError {
    #[error(
        "{place}: the template went over a limit on earlier tasks, and was not tried on this one"
    )]
    NotTried { place: Place },
    #[error("{place}: the template takes more than {MAX_STEPS} steps; simplify its loops")]
    TooManySteps { place: Place },
    #[error("{place}: the template expands to more than {} MiB", MAX_RENDERED_BYTES / MIB)]
    TooLarge { place: Place },
    #[error("{place}: {undefined}")]
    Undefined { place: Place, undefined: Undefined },
    #[error("{place}: {reason}")]
    Failed { place: Place, reason: String },
    #[error(transparent)]
    NotUtf8(#[from] FromUtf8Error),
}

/// How a variable that a template reads is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// As `input`.
    TopLevel,
    /// As `input.customer.name`.
    Nested,
}

impl Template {
    pub(crate) fn compile(source: Source, log: &Log) -> Option<Self> {
        let mut environment = environment::new();
        // A template must send the same bytes whichever system it was checked out on.
        let text = source.text.replace("\r\n", "\n");
        if let Err(error) = environment.add_template_owned(NAME, text) {
            let message = format!("this is not a valid template: {}", reason(&error));
            log.error(&place_of(&error, &source.place), message);
            return None;
        }

        let names = variables(&environment, NAME, Depth::TopLevel);
        let unknown: Vec<_> = names
            .iter()
            .filter(|name| !is_provided(name, &environment))
            .collect();
        for name in &unknown {
            log_unknown_variable(name, &source, log);
        }
        if !unknown.is_empty() {
            return None;
        }
        let uses = |variable: &str| names.iter().any(|name| name == variable);
        Some(Self {
            environment,
            place: source.place,
            uses_input: uses("input"),
            uses_tools: uses("tools"),
            always_shows_schema: uses("schema") && !source.text.contains("{%"),
            overruns: Cell::new(0),
        })
    }

    /// The keys of `input` that it names.
    pub(crate) fn input_keys(&self) -> Vec<String> {
        let paths = variables(&self.environment, NAME, Depth::Nested);
        let mut keys: Vec<_> = paths
            .iter()
            .filter_map(|path| path.strip_prefix("input."))
            .filter_map(|below_input| below_input.split('.').next())
            .map(str::to_owned)
            .collect();
        keys.sort();
        keys
    }

    /// Also true where it takes `vars` as a whole, as in a loop or `vars[key]`.
    pub(crate) fn may_read_var(&self, name: &str) -> bool {
        const MAP_METHODS: [&str; 4] = ["get", "items", "keys", "values"];
        variables(&self.environment, NAME, Depth::Nested)
            .iter()
            .any(|path| {
                let mut keys = path.split('.');
                let is_of_vars = keys.next() == Some("vars");
                let key = keys.next();
                is_of_vars && key.is_none_or(|key| key == name || MAP_METHODS.contains(&key))
            })
    }

    pub(crate) fn render(&self, data: &Data) -> Result<String, RenderError> {
        if self.overruns.get() == MAX_OVERRUNS {
            let place = self.place.clone();
            return Err(RenderError::NotTried { place });
        }
        let mut output = CappedOutput::default();
        if let Err(error) = self.render_to(&mut output, data) {
            if matches!(error.kind(), ErrorKind::OutOfFuel | ErrorKind::WriteFailure) {
                self.overruns.update(|count| count + 1);
            }
            return Err(self.explain(&error, data));
        }
        Ok(String::from_utf8(output.bytes)?)
    }

    fn render_to(&self, output: &mut CappedOutput, data: &Data) -> Result<(), minijinja::Error> {
        let template = self.environment.get_template(NAME)?;
        template.render_captured_to(data.variables(), output)?;
        Ok(())
    }

    fn explain(&self, error: &minijinja::Error, data: &Data) -> RenderError {
        let place = place_of(error, &self.place);
        if error.kind() == ErrorKind::UndefinedError
            && let Some(undefined) = self.first_undefined(data)
        {
            return RenderError::Undefined { place, undefined };
        }
        match error.kind() {
            ErrorKind::OutOfFuel => RenderError::TooManySteps { place },
            ErrorKind::WriteFailure => RenderError::TooLarge { place },
            _ => RenderError::Failed {
                place,
                reason: reason(error),
            },
        }
    }

    /// Jinja's own error does not say what was undefined.
    fn first_undefined(&self, data: &Data) -> Option<Undefined> {
        variables(&self.environment, NAME, Depth::Nested)
            .iter()
            .filter(|path| path.contains('.'))
            .find_map(|path| data.look_up(path).err())
    }
}

/// What the template of that name reads without having set it, in alphabetical order.
fn variables(environment: &Environment<'_>, name: &str, depth: Depth) -> Vec<String> {
    let Ok(template) = environment.get_template(name) else {
        return Vec::new();
    };
    let names = template.undeclared_variables(depth == Depth::Nested);
    let mut names = Vec::from_iter(names);
    names.sort();
    names
}

/// Whether `name` is one of ours, or one of Jinja's such as `range`.
fn is_provided(name: &str, environment: &Environment<'_>) -> bool {
    VARIABLES.contains(&name) || environment.globals().any(|(global, _)| global == name)
}

fn log_unknown_variable(name: &str, source: &Source, log: &Log) {
    // Jinja does not say where a variable stands, so this is a guess.
    let index = source
        .text
        .lines()
        .position(|line| line.contains('{') && line.contains(name));
    let message = format!(
        "there is no `{name}`: a template sees `input`, `vars`, `schema` and `tools`, as in \
         {{{{ input.{name} }}}}"
    );
    log.error(&source.place.at(index.unwrap_or(0) + 1), message);
}

fn place_of(error: &minijinja::Error, file: &Place) -> Place {
    file.at(error.line().unwrap_or(1))
}

/// Jinja's message, without its own account of the place.
fn reason(error: &minijinja::Error) -> String {
    match error.detail() {
        Some(detail) => format!("{}: {detail}", error.kind()),
        None => error.kind().to_string(),
    }
}

/// Refuses to hold more than [`MAX_RENDERED_BYTES`].
#[derive(Default)]
struct CappedOutput {
    bytes: Vec<u8>,
}

impl Write for CappedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > MAX_RENDERED_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! CEL, wrapped so that the rest of the crate sees only JSON in and a verdict or a number out.

mod bindings;
mod environment;
mod evaluation_error;
mod names;
mod ordered_map;
mod places;

use cel::{IdedExpr, Program, Value as CelValue};
use repeval_core::text::{choose_from, excerpt};

pub(crate) use bindings::Bindings;
use bindings::Variable;
pub(crate) use evaluation_error::EvaluationError;
pub(crate) use places::KeysRead;

/// The parser recurses, so both of these protect the stack.
const MAX_SOURCE_BYTES: usize = 4000;
const MAX_NESTING: usize = 24;

/// How much of CEL's own message an error quotes.
const MAX_MESSAGE_CHARS: usize = 200;

/// Where an expression stands, which decides the names that it sees.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// In a rule, a decision or a score.
    Verifier,
    /// In a tool's `authorize`.
    Authorize,
}

/// What is wrong with an expression, as far as can be known without data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionError {
    #[error(
        "an expression may have {MAX_SOURCE_BYTES} bytes and {MAX_NESTING} levels of brackets: \
         split it"
    )]
    TooLarge,
    #[error("this is not CEL: {}", excerpt(.reason, MAX_MESSAGE_CHARS))]
    Syntax { reason: String },
    #[error("the expression names `{name}`, which does not exist: {hint}")]
    UnknownVariable { name: String, hint: String },
    #[error("CEL has no function `{name}`")]
    UnknownFunction { name: String },
}

/// Finds the mistakes in an expression that show without data.
pub fn check_expression(source: &str, scope: Scope) -> Result<(), ExpressionError> {
    Expression::compile(source, scope)?;
    Ok(())
}

pub(crate) struct Expression {
    tree: IdedExpr,
    /// Those of its scope that it uses.
    variables: Vec<Variable>,
    /// The places of the output that it names.
    pub(crate) places: Vec<String>,
}

impl Expression {
    pub(crate) fn compile(source: &str, scope: Scope) -> Result<Self, ExpressionError> {
        let program = parse(source)?;
        let references = program.references();
        let variable_names = references.variables();
        check_variables(&variable_names, source, scope)?;
        check_functions(&references.functions())?;
        let variables = Variable::all_in(scope)
            .filter(|variable| variable_names.contains(&variable.name()))
            .collect();
        let mut tree = program.expression().clone();
        ordered_map::sort_built_maps(&mut tree);
        let places = places::named_in(&mut tree.expr);
        Ok(Self {
            tree,
            variables,
            places,
        })
    }

    pub(crate) fn test(&self, bindings: &mut Bindings<'_>) -> Result<bool, EvaluationError> {
        let context = bindings.context_with(&self.variables);
        match context.resolve(&self.tree)? {
            CelValue::Bool(result) => Ok(result),
            other => Err(EvaluationError::NotBoolean(other)),
        }
    }

    /// True counts as 1, and false as 0.
    pub(crate) fn measure(&self, bindings: &mut Bindings<'_>) -> Result<f64, EvaluationError> {
        let context = bindings.context_with(&self.variables);
        match context.resolve(&self.tree)? {
            CelValue::Float(number) if repeval_core::is_usable_score(number) => Ok(number),
            CelValue::Float(number) => Err(EvaluationError::NotFinite(number)),
            CelValue::Int(number) => Ok(number as f64),
            CelValue::UInt(number) => Ok(number as f64),
            CelValue::Bool(result) => Ok(result.into()),
            other => Err(EvaluationError::NotNumber(other)),
        }
    }
}

fn parse(source: &str) -> Result<Program, ExpressionError> {
    if source.len() > MAX_SOURCE_BYTES || nesting(source) > MAX_NESTING {
        return Err(ExpressionError::TooLarge);
    }
    environment::shared().compile(source).map_err(|failure| {
        let mut reason = String::new();
        if let Some(first) = failure.errors.first() {
            let (_line, column) = first.pos;
            reason = format!("{} (column {column})", first.msg);
        }
        ExpressionError::Syntax { reason }
    })
}

/// The depth of the deepest bracket.
fn nesting(source: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for byte in source.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// CEL lists names in no fixed order, so the first in the alphabet is the one that is reported.
fn check_variables(used: &[&str], source: &str, scope: Scope) -> Result<(), ExpressionError> {
    let offered: Vec<_> = Variable::all_in(scope).map(Variable::name).collect();
    let unknown = used
        .iter()
        .filter(|name| !offered.contains(name) && !names::is_given_by_cel(name, source))
        .min();
    match unknown {
        Some(&name) => Err(ExpressionError::UnknownVariable {
            name: name.to_owned(),
            hint: choose_from(name, offered),
        }),
        None => Ok(()),
    }
}

fn check_functions(used: &[&str]) -> Result<(), ExpressionError> {
    let unknown = used
        .iter()
        .filter(|name| names::is_undefined_function(name))
        .min();
    match unknown {
        Some(&name) => Err(ExpressionError::UnknownFunction {
            name: name.to_owned(),
        }),
        None => Ok(()),
    }
}

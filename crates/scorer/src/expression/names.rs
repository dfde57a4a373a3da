//! Tells the names that CEL itself provides from mistakes, which it would find only when run.

use cel::ExecutionError;

use super::environment;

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

/// The macros that declare a variable, as `.all(x, …)` declares `x`.
const LOOP_MACROS: [&str; 9] = [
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

/// What may stand before a function's name: nothing, a value, or an extension's namespace.
const CALL_PREFIXES: [&str; 6] = ["", "''.", "math.", "lists.", "strings.", "optional."];

/// Whether `name`, which CEL lists among the variables of `source`, needs no value from us.
pub(super) fn is_given_by_cel(name: &str, source: &str) -> bool {
    let is_accumulator = name.starts_with(['@', '_']);
    is_accumulator || BUILT_IN_NAMES.contains(&name) || is_loop_variable(name, source)
}

fn is_loop_variable(name: &str, source: &str) -> bool {
    let compact: String = source.split_whitespace().collect();
    LOOP_MACROS
        .iter()
        .any(|loop_macro| compact.contains(&format!(".{loop_macro}({name},")))
}

/// CEL looks a function up only when it is called, so it is called here in each possible way.
pub(super) fn is_undefined_function(name: &str) -> bool {
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator {
        return false;
    }
    CALL_PREFIXES
        .iter()
        .all(|prefix| is_undeclared(&format!("{prefix}{name}(0)")))
}

fn is_undeclared(call: &str) -> bool {
    let Ok(program) = environment::shared().compile(call) else {
        return false;
    };
    let result = program.execute(&environment::new_context());
    matches!(result, Err(ExecutionError::UndeclaredReference(_)))
}

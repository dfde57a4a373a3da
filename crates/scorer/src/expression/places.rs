//! Finds the places of the output that an expression names, in `output` or in `expect`.

use cel::common::ast::{Expr, LiteralValue, operators};
use repeval_core::pointer;

use super::Expression;
use super::bindings::Variable;
use super::ordered_map::parts;

/// The top-level keys of an output, or of its label, that some expressions read.
pub(crate) enum KeysRead {
    All,
    Only(Vec<String>),
}

impl KeysRead {
    pub(crate) fn by<'a>(expressions: impl Iterator<Item = &'a Expression>) -> Self {
        let places = expressions.flat_map(|expression| &expression.places);
        let first_keys: Option<_> = places.map(|place| pointer::keys(place).next()).collect();
        first_keys.map_or(Self::All, Self::Only)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(keys) => keys.iter().any(|read| read == key),
        }
    }
}

/// As pointers. A key that is only known once the expression runs ends its pointer.
pub(super) fn named_in(expression: &mut Expr) -> Vec<String> {
    if let Some(place) = place_of(expression) {
        return vec![place];
    }
    let parts = parts(expression).into_iter();
    parts.flat_map(|part| named_in(&mut part.expr)).collect()
}

/// Of `output`, `output.total`, `output["total"]` and the like.
fn place_of(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Ident(name) => {
            let roots = [Variable::Output, Variable::Expect].map(Variable::name);
            roots.contains(&name.as_str()).then(String::new)
        }
        Expr::Select(select) => {
            let parent = place_of(&select.operand.expr)?;
            Some(pointer::child(&parent, &select.field))
        }
        Expr::Call(call) => {
            let [first, second] = call.args.as_slice() else {
                return None;
            };
            let (holder, key) = match call.func_name.as_str() {
                operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT => (first, second),
                operators::IN => (second, first),
                _ => return None,
            };
            let Expr::Literal(LiteralValue::String(key)) = &key.expr else {
                return None;
            };
            Some(pointer::child(&place_of(&holder.expr)?, key.inner()))
        }
        _ => None,
    }
}

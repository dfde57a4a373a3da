//! Finds the places of the output that an expression names, in `output` or in `expect`.

use cel::common::ast::{Expr, LiteralValue, operators};
use repeval_core::pointer;

use super::bindings::Variable;
use super::ordered_map::parts;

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

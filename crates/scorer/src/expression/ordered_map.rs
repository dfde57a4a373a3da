//! Maps whose keys come in a fixed order. CEL's own give them in another order each time.

use std::collections::HashMap;
use std::{mem, slice};

use cel::common::ast::{CallExpr, EntryExpr, Expr};
use cel::common::traits::{self, Container, Indexer, Iterable, Sizer, Zeroer};
use cel::common::types::{CelMap, CelMapKey, CelString, MAP_TYPE, Type};
use cel::common::value::{BuiltinRef, CowVal, Val};
use cel::{Env, ExecutionError, IdedExpr};

/// The function that is put around each map that an expression builds. No source can name it.
const SORTED: &str = "@sorted";

#[derive(Clone, Debug)]
pub(super) struct OrderedMap<'v> {
    map: CelMap<'v>,
    keys: Vec<CelMapKey<'v>>,
}

impl<'v> OrderedMap<'v> {
    pub(super) fn in_order(fields: impl Iterator<Item = (String, Box<dyn Val + 'v>)>) -> Self {
        let mut map = HashMap::new();
        let mut keys = Vec::new();
        for (name, value) in fields {
            let key = CelMapKey::String(CelString::from(name));
            keys.push(key.clone());
            map.insert(key, value);
        }
        let map = map.into();
        Self { map, keys }
    }

    fn sorted(map: CelMap<'v>) -> Self {
        let mut keys: Vec<_> = map.keys().cloned().collect();
        keys.sort();
        Self { map, keys }
    }
}

pub(super) fn declare_sorting(env: &mut Env) {
    env.add_overload(SORTED, SORTED, vec![MAP_TYPE], sorted)
        .expect("CEL has no function of this name");
}

fn sorted<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let map = arguments
        .first()
        .and_then(|argument| argument.downcast_ref::<CelMap<'_>>())
        .ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Ok(CowVal::owned(OrderedMap::sorted(map.clone())))
}

/// Makes each map that `expression` builds a sorted one.
pub(super) fn sort_built_maps(expression: &mut IdedExpr) {
    for part in parts(&mut expression.expr) {
        sort_built_maps(part);
    }
    if matches!(expression.expr, Expr::Map(_)) {
        let map = mem::take(expression);
        expression.expr = Expr::Call(CallExpr {
            func_name: SORTED.to_owned(),
            target: None,
            args: vec![map],
        });
    }
}

pub(super) fn parts(expression: &mut Expr) -> Vec<&mut IdedExpr> {
    match expression {
        Expr::Call(call) => {
            let target = call.target.as_deref_mut();
            target.into_iter().chain(&mut call.args).collect()
        }
        Expr::Comprehension(each) => vec![
            &mut each.iter_range,
            &mut each.accu_init,
            &mut each.loop_cond,
            &mut each.loop_step,
            &mut each.result,
        ],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut();
            entries
                .flat_map(|entry| parts_of_entry(&mut entry.expr))
                .collect()
        }
        Expr::Select(select) => vec![&mut select.operand],
        // No type of struct is declared, so none can be built.
        Expr::Struct(_) | Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn parts_of_entry(entry: &mut EntryExpr) -> Vec<&mut IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
        EntryExpr::StructField(field) => vec![&mut field.value],
    }
}

/// All but iteration is left to CEL's own map.
impl<'v> Val for OrderedMap<'v> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        CelMap::cel_type()
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.map.as_container()
    }

    fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
    where
        Self: 'w,
    {
        self.map.as_indexer()
    }

    fn into_indexer<'w>(self: Box<Self>) -> Option<Box<dyn Indexer + 'w>>
    where
        Self: 'w,
    {
        Some(Box::new(self.map))
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        self.map.as_sizer()
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        self.map.as_zeroer()
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.map.equals(other)
    }

    fn clone_as_boxed<'w>(&self) -> Box<dyn Val + 'w>
    where
        Self: 'w,
    {
        Box::new(self.clone())
    }

    fn as_builtin<'b, 'w>(&'b self) -> BuiltinRef<'b, 'w>
    where
        Self: 'w,
    {
        self.map.as_builtin()
    }
}

impl Iterable for OrderedMap<'_> {
    fn iter<'b, 'w>(&'b self) -> Box<dyn traits::Iterator<'b, 'w> + 'b>
    where
        Self: 'w,
    {
        Box::new(Keys(self.keys.iter()))
    }
}

struct Keys<'b, 'v>(slice::Iter<'b, CelMapKey<'v>>);

impl<'b, 'v: 'w, 'w> traits::Iterator<'b, 'w> for Keys<'b, 'v> {
    fn next(&mut self) -> Option<&'b (dyn Val + 'w)> {
        Some(self.0.next()?.inner())
    }
}

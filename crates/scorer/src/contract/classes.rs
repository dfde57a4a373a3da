//! Tells the fields whose values are classes: those of an `enum`, or true and false.

use std::sync::PoisonError;

use repeval_core::pointer;

use super::Contract;
use crate::Shape;

/// An output may make up its keys, so what is remembered of them is bounded.
const MAX_FIELDS: usize = 4096;
const MAX_POINTER_BYTES: usize = 512;

impl Contract {
    /// `field` has `*` for indexes. Following the schema is slow, so it is done once for each.
    pub(crate) fn has_classes_at(&self, field: &str) -> bool {
        let Some(fields) = &self.class_fields else {
            return false;
        };
        let known = fields.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&has_classes) = known.get(field) {
            return has_classes;
        }
        drop(known);

        let has_classes = shape_at(self.shape(), field).is_some_and(|shape| is_closed(&shape));
        let mut known = fields.write().unwrap_or_else(PoisonError::into_inner);
        if known.len() < MAX_FIELDS && field.len() <= MAX_POINTER_BYTES {
            known.insert(field.to_owned(), has_classes);
        }
        has_classes
    }
}

/// `None` inside a tuple, whose positions share one pointer but not one schema.
fn shape_at<'a>(root: Shape<'a>, field: &str) -> Option<Shape<'a>> {
    let step = |shape: Shape<'a>, key: String| (!shape.is_tuple()).then(|| shape.step(&key));
    pointer::keys(field).try_fold(root, step)
}

fn is_closed(shape: &Shape<'_>) -> bool {
    if shape.keyword("enum").is_some() || shape.listed_values().len() > 1 {
        return true;
    }
    let is_open = ["string", "number", "integer"]
        .into_iter()
        .any(|kind| shape.declares(kind));
    shape.declares("boolean") && !is_open
}

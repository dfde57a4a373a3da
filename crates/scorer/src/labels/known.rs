//! Cuts a label down to the fields that a schema has, for `skip_unknown_labels`.

use repeval_core::Label;

use crate::Shape;

/// A label without the fields that the schema lacks. `None` if nothing is left of it.
pub fn known_part<'a>(label: Label<'a>, shape: &Shape<'_>) -> Option<Label<'a>> {
    match label {
        Label::Object(fields) if !fields.is_empty() => known_fields(fields, shape),
        Label::List(items) => Some(Label::List(known_items(items, shape))),
        Label::Contains(items) => Some(Label::Contains(known_items(items, shape))),
        Label::Any(options) => {
            // An option of which nothing is left accepts anything, and then so does the whole.
            let known = options.into_iter().map(|option| known_part(option, shape));
            Some(Label::Any(known.collect::<Option<_>>()?))
        }
        Label::Not(unwanted) => Some(Label::Not(known_part(*unwanted, shape)?.into())),
        whole => Some(whole),
    }
}

fn known_fields<'a>(fields: Vec<(&'a str, Label<'a>)>, shape: &Shape<'_>) -> Option<Label<'a>> {
    let mut known = Vec::new();
    for (key, label) in fields {
        if shape.lacks(key) {
            continue;
        }
        if let Some(part) = known_part(label, &shape.property(key)) {
            known.push((key, part));
        }
    }
    if known.is_empty() {
        return None;
    }
    Some(Label::Object(known))
}

fn known_items<'a>(items: Vec<Label<'a>>, shape: &Shape<'_>) -> Vec<Label<'a>> {
    let mut known = Vec::with_capacity(items.len());
    for (index, item) in items.into_iter().enumerate() {
        // An item that has no known field must still be there.
        let any_object = Label::Object(Vec::new());
        known.push(known_part(item, &shape.item(index)).unwrap_or(any_object));
    }
    known
}

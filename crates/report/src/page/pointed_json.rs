//! Indented JSON in which each line starts with its pointer and a tab, so that the page can mark
//! the lines that a finding is about. The browser's own parser would round large numbers.

use repeval_core::pointer;
use serde_json::{Value, json};

/// A value, and where it stands in the whole.
struct Node<'a> {
    value: &'a Value,
    pointer: String,
    /// `"key": ` for an object's field, and otherwise empty.
    label: String,
    depth: usize,
    is_last: bool,
}

pub(super) fn lines_with_pointers(value: &Value) -> String {
    let root = Node {
        value,
        pointer: String::new(),
        label: String::new(),
        depth: 0,
        is_last: true,
    };
    let mut lines = String::new();
    root.write(&mut lines);
    lines
}

impl<'a> Node<'a> {
    fn write(&self, lines: &mut String) {
        let indent = "  ".repeat(self.depth);
        let start = format!("{}\t{indent}{}", json!(self.pointer), self.label);
        let comma = if self.is_last { "" } else { "," };

        let children = self.children();
        if children.is_empty() {
            *lines += &format!("{start}{}{comma}\n", self.value);
            return;
        }
        let [open, close] = match self.value {
            Value::Object(_) => ['{', '}'],
            _ => ['[', ']'],
        };
        *lines += &format!("{start}{open}\n");
        for child in children {
            child.write(lines);
        }
        *lines += &format!("\t{indent}{close}{comma}\n");
    }

    fn children(&self) -> Vec<Self> {
        let mut children: Vec<Self> = match self.value {
            Value::Object(fields) => fields
                .iter()
                .map(|(key, value)| self.child(key, format!("{}: ", json!(key)), value))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| self.child(&index.to_string(), String::new(), item))
                .collect(),
            _ => Vec::new(),
        };
        if let Some(last) = children.last_mut() {
            last.is_last = true;
        }
        children
    }

    fn child(&self, key: &str, label: String, value: &'a Value) -> Self {
        Self {
            value,
            pointer: pointer::child(&self.pointer, key),
            label,
            depth: self.depth + 1,
            is_last: false,
        }
    }
}

//! A starting matrix of outputs for a schema: valid ones, and ones with a single thing changed.

mod changes;

use std::collections::HashSet;

use repeval_core::pointer;
use repeval_core::text::numbered;
use repeval_scorer::Contract;
use serde_json::Value;

use crate::branches::branches;
use crate::keywords;
use crate::sample::{Fill, sample};
use changes::{Intent, changes};

const MAX_ROWS: usize = 2000;
const MAX_DEPTH: usize = 8;

pub struct Row {
    /// What was changed, and where: `missing-field:/total`.
    pub id: String,
    pub output: Value,
    /// The change is one that a contract usually forbids. The schema may accept it all the same.
    pub is_suspect: bool,
}

/// Empty when no valid value could be made up to start from.
pub fn matrix(contract: &Contract) -> Vec<Row> {
    let root = &contract.schema().value;
    let mut builder = Builder {
        contract,
        root,
        rows: Vec::new(),
        ids: HashSet::new(),
        outputs: HashSet::new(),
        enclosing: Vec::new(),
    };
    let least = sample(root, root, Fill::Least);
    let fullest = sample(root, root, Fill::Fullest);
    builder.add_if_valid("least-valid", &least);
    builder.add_if_valid("fullest-valid", &fullest);
    builder.visit(root, "", &fullest);
    builder.rows
}

struct Builder<'a> {
    contract: &'a Contract,
    root: &'a Value,
    rows: Vec<Row>,
    ids: HashSet<String>,
    /// The outputs so far, as text.
    outputs: HashSet<String>,
    /// The schemas being visited, from the root down. A recursive one is covered once.
    enclosing: Vec<Value>,
}

/// A valid output that changes at one place start from, so that each is the only fault.
struct Start {
    output: Value,
    /// What it holds at that place.
    value: Value,
}

impl Builder<'_> {
    /// Adds the rows for the place at `path` in `output`, and for all below it.
    fn visit(&mut self, schema: &Value, path: &str, output: &Value) {
        if self.enclosing.len() > MAX_DEPTH || self.enclosing.contains(schema) {
            return;
        }
        self.enclosing.push(schema.clone());
        for (index, branch) in branches(self.root, schema).iter().enumerate() {
            if self.is_full() {
                break;
            }
            // What the output holds already was made from the first branch.
            let present = if index == 0 {
                output.pointer(path)
            } else {
                None
            };
            if let Some(start) = self.find_start(branch, path, output, present) {
                self.visit_branch(branch, path, &start);
            }
        }
        self.enclosing.pop();
    }

    /// Tries the branch's fullest value at `path`, then its least, and then the `present` one.
    fn find_start(
        &self,
        branch: &Value,
        path: &str,
        output: &Value,
        present: Option<&Value>,
    ) -> Option<Start> {
        let samples = [Fill::Fullest, Fill::Least]
            .into_iter()
            .map(|fill| sample(self.root, branch, fill));
        for value in samples.chain(present.cloned()) {
            let output = replaced(output, path, value.clone());
            if self.contract.is_valid(&output) {
                return Some(Start { output, value });
            }
        }
        None
    }

    fn visit_branch(&mut self, branch: &Value, path: &str, start: &Start) {
        for change in changes(branch, &start.value) {
            let output = replaced(&start.output, path, change.value);
            self.add(&change.name, path, output, change.intent);
        }
        let name = if start.value.is_null() {
            "null"
        } else {
            "branch"
        };
        self.add(name, path, start.output.clone(), Intent::Harmless);

        match &start.value {
            Value::Object(fields) => {
                for key in fields.keys() {
                    let mut others = fields.clone();
                    others.shift_remove(key);
                    let output = replaced(&start.output, path, others.into());
                    let field_path = pointer::child(path, key);
                    self.add("missing-field", &field_path, output, Intent::Suspect);
                    self.visit(&branch["properties"][key], &field_path, &start.output);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                let item_path = pointer::child(path, 0);
                self.visit(keywords::item(branch, 0), &item_path, &start.output);
            }
            _ => {}
        }
    }

    fn add_if_valid(&mut self, name: &str, output: &Value) {
        if self.contract.is_valid(output) {
            self.add(name, "", output.clone(), Intent::Landmark);
        }
    }

    fn add(&mut self, name: &str, path: &str, output: Value, intent: Intent) {
        if self.is_full() {
            return;
        }
        let is_new = self.outputs.insert(output.to_string());
        if !is_new && intent != Intent::Landmark {
            return;
        }
        let id = self.unused_id(name, path);
        self.ids.insert(id.clone());
        self.rows.push(Row {
            id,
            output,
            is_suspect: intent == Intent::Suspect,
        });
    }

    fn unused_id(&self, name: &str, path: &str) -> String {
        let stem = if path.is_empty() {
            name.to_owned()
        } else {
            format!("{name}:{path}")
        };
        numbered(&stem, '#')
            .find(|id| !self.ids.contains(id))
            .expect("the numbers never end")
    }

    fn is_full(&self) -> bool {
        self.rows.len() >= MAX_ROWS
    }
}

/// A copy of `output` with `value` at `path`.
fn replaced(output: &Value, path: &str, value: Value) -> Value {
    let mut output = output.clone();
    if let Some(place) = output.pointer_mut(path) {
        *place = value;
    }
    output
}

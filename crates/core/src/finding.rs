//! One fault of a trial, and the layers that it can fail.

use serde::{Deserialize, Serialize};

use crate::Cause;

word! {
    /// The four things that are judged apart.
    pub enum Layer { Structure, Semantics, Decision, Protocol }
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// `None` when the fault is not the model's output.
    pub layer: Option<Layer>,
    pub cause: Cause,
    /// A JSON pointer to the field itself; empty for the whole reply.
    pub path: String,
    pub message: String,
    pub tolerated: bool,
    /// The name of the rule, for [`Cause::Rule`] and for a rule that could not be evaluated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

impl Finding {
    pub fn new(cause: Cause, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            layer: cause.layer(),
            cause,
            path: path.into(),
            message: message.into(),
            tolerated: false,
            rule: None,
        }
    }

    pub fn in_layer(self, layer: Layer) -> Self {
        Self {
            layer: Some(layer),
            ..self
        }
    }

    pub fn of_rule(self, name: &str) -> Self {
        Self {
            rule: Some(name.to_owned()),
            ..self
        }
    }

    /// `wrong_value at /team`, or `rule totals-add-up`.
    pub fn title(&self) -> String {
        let mut title = self.cause.to_string();
        if let Some(rule) = &self.rule {
            title += &format!(" {rule}");
        }
        if !self.path.is_empty() {
            title += &format!(" at {}", self.path);
        }
        title
    }
}

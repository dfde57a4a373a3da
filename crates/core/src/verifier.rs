//! The rules of judging, as read from `verifier.toml`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::{Cause, Command, Judge, Layer};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verifier {
    pub name: String,
    /// Causes that are recorded but fail nothing.
    pub tolerate: Vec<Cause>,
    /// A pointer to the field in which the model says how sure it is, from 0 to 1.
    pub confidence: Option<String>,
    pub fields: Vec<FieldCheck>,
    pub decisions: Vec<Decision>,
    pub calls: IndexMap<String, CallCount>,
    pub rules: Vec<Rule>,
    pub commands: Vec<VerifierCommand>,
    pub families: BTreeMap<String, FamilyChecks>,
    pub judge: Option<Judge>,
    /// An absent key is read as its schema's `default`, as Pydantic and Zod read it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub apply_defaults: bool,
    #[serde(default, skip_serializing_if = "Unlabelled::is_ignored")]
    pub unlabelled: Unlabelled,
    /// A pointer to the value on which the repeats of a task vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vote: Option<String>,
    /// Keys out of the schema's order fail structure.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub key_order: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<ScoreRule>,
    /// Patterns that find the answer in a text. The first that matches is used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extract: Vec<String>,
    /// In an answer in text, a comma is the decimal mark, and does not part thousands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub decimal_comma: bool,
}

word! {
    /// What a key counts as that the output has and the label omits.
    #[derive(Default)]
    pub enum Unlabelled {
        #[default]
        Ignored,
        /// Unless it is null or empty.
        Wrong,
    }
}

impl Unlabelled {
    pub fn is_ignored(&self) -> bool {
        *self == Self::Ignored
    }
}

impl Default for Verifier {
    /// Checks only the schema and the labels.
    fn default() -> Self {
        Self {
            name: "frozen".to_owned(),
            tolerate: Vec::new(),
            confidence: None,
            fields: Vec::new(),
            decisions: Vec::new(),
            calls: IndexMap::new(),
            rules: Vec::new(),
            commands: Vec::new(),
            families: BTreeMap::new(),
            judge: None,
            apply_defaults: false,
            unlabelled: Unlabelled::Ignored,
            vote: None,
            key_order: false,
            scores: Vec::new(),
            extract: Vec::new(),
            decimal_comma: false,
        }
    }
}

impl Verifier {
    pub fn fields_of(&self, family: &str) -> &[FieldCheck] {
        let own = self
            .families
            .get(family)
            .and_then(|checks| checks.fields.as_ref());
        own.unwrap_or(&self.fields)
    }

    pub fn decisions_of(&self, family: &str) -> &[Decision] {
        self.families
            .get(family)
            .and_then(|own| own.decisions.as_ref())
            .unwrap_or(&self.decisions)
    }

    pub fn calls_of(&self, family: &str) -> &IndexMap<String, CallCount> {
        self.families
            .get(family)
            .and_then(|own| own.calls.as_ref())
            .unwrap_or(&self.calls)
    }

    /// The sources of its patterns, for [`Pattern::with_group`](crate::Pattern::with_group).
    /// Without any, the whole text is the answer.
    pub fn extract_of(&self, family: &str) -> &[String] {
        self.families
            .get(family)
            .and_then(|own| own.extract.as_ref())
            .unwrap_or(&self.extract)
    }

    pub fn scores_of(&self, family: &str) -> impl Iterator<Item = &ScoreRule> {
        self.scores
            .iter()
            .filter(move |score| covers(&score.families, family))
    }

    pub fn rules_of(&self, family: &str) -> impl Iterator<Item = &Rule> {
        self.rules
            .iter()
            .filter(move |rule| covers(&rule.families, family))
    }

    pub fn judge_of(&self, family: &str) -> Option<&Judge> {
        self.judge
            .as_ref()
            .filter(|judge| covers(&judge.families, family))
    }

    /// With each command's index in `commands`.
    pub fn commands_of(&self, family: &str) -> impl Iterator<Item = (usize, &VerifierCommand)> {
        self.commands
            .iter()
            .enumerate()
            .filter(move |(_, command)| covers(&command.families, family))
    }
}

fn covers(families: &[String], family: &str) -> bool {
    families.is_empty() || families.iter().any(|name| name == family)
}

/// What one family has in place of the verifier's own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FamilyChecks {
    pub fields: Option<Vec<FieldCheck>>,
    pub decisions: Option<Vec<Decision>>,
    pub calls: Option<IndexMap<String, CallCount>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extract: Option<Vec<String>>,
}

word! {
    pub enum Compare { Exact, IgnoreCase, Normalized, Set, Ignore }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FieldCheck {
    /// A JSON pointer in which `*` stands for any key or index.
    pub pattern: String,
    pub compare: Option<Compare>,
    pub tolerance: Option<Number>,
    /// Where the value must be found; empty if it need not be.
    pub grounded: Vec<Ground>,
    pub cites_documents: bool,
    /// The field by which the items of this list are paired with their labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How alike a text and its label must be, from above 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
    /// Pieces of a text and of its label, and what each is read as.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replace: Option<BTreeMap<String, String>>,
    /// Where the schema says `integer`, `5.0` is not `5`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict_integers: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// A pointer into the task's input.
    Input(String),
    Tools,
}

/// A branch of the contract.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub name: String,
    pub refusal: bool,
    pub when: String,
    pub null: Vec<String>,
    pub empty: Vec<String>,
    pub placeholders: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub layer: Layer,
    pub when: Option<String>,
    pub assert: String,
    /// The field that a finding points at.
    pub path: String,
    /// Empty for all.
    pub families: Vec<String>,
}

/// A number of the user's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreRule {
    pub name: String,
    /// The expression that gives it.
    pub value: String,
    /// Empty for all.
    pub families: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CallCount {
    pub min: u32,
    pub max: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerifierCommand {
    pub layer: Layer,
    pub command: Command,
    /// Empty for all.
    pub families: Vec<String>,
}

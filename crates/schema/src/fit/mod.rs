//! What a platform would do with each part of a schema.

mod adapt;
mod features;
mod measure;
mod rules;

use repeval_core::{Platform, pointer};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::keywords::{is_object_schema, optional_properties};
use crate::subschemas;
pub use adapt::adapt;
use features::{Feature, KEYWORDS};
use measure::{is_recursive, measure};
use rules::Rules;
pub use rules::{Support, rules_date};

/// One use of a feature in a schema, and what a platform does with it.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// A pointer into the schema.
    pub path: String,
    pub feature: String,
    pub support: Support,
    #[serde(rename = "action")]
    change: Change,
    /// The pointer of the subschema that holds the feature.
    #[serde(skip)]
    holder: String,
}

/// What adapting does about an item.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    Keep,
    /// No change to the schema keeps its meaning.
    Rewrite,
    /// Removes this keyword.
    Strip(&'static str),
    /// Requires the property of this name.
    Require(String),
    Close,
    OneOfToAnyOf,
    ConstToEnum,
}

/// The worst first, then in the schema's order.
pub fn fit(schema: &Value, platform: Platform) -> Vec<Item> {
    let rules = Rules::of(platform);
    let mut items = Vec::new();
    for feature in features_of_whole(rules, schema) {
        items.push(Item::new("", String::new(), feature));
    }
    for part in subschemas(schema) {
        items.extend(keyword_items(rules, &part.path, part.schema));
        if is_object_schema(part.schema) {
            items.extend(object_items(rules, &part.path, part.schema));
        }
    }
    items.sort_by_key(|item| item.support);
    items
}

impl Item {
    fn new(holder: &str, path: String, feature: Feature) -> Self {
        let change = match feature.support {
            Support::Refused | Support::Unsupported => feature.remedy,
            Support::Unknown | Support::Enforced => Change::Keep,
        };
        Self {
            path,
            feature: feature.name,
            support: feature.support,
            change,
            holder: holder.to_owned(),
        }
    }

    /// Empty where nothing needs doing.
    pub fn action(&self) -> &'static str {
        self.change.action()
    }

    pub fn requires_a_field(&self) -> bool {
        matches!(self.change, Change::Require(_))
    }

    pub fn can_be_adapted(&self) -> bool {
        self.change != Change::Rewrite
    }
}

impl Change {
    fn action(&self) -> &'static str {
        match self {
            Self::Keep => "",
            Self::Rewrite => "rewrite the schema; adapting cannot",
            Self::Strip(_) => "strip it, say it in the description, check it afterwards",
            Self::Require(_) => "require it, so that the model always gives it",
            Self::Close => "set additionalProperties to false",
            Self::OneOfToAnyOf => "send it as anyOf, check it afterwards",
            Self::ConstToEnum => "send it as an enum of one value",
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.action())
    }
}

/// The features that belong to no one place: the root's kind, recursion, and sizes over a limit.
fn features_of_whole(rules: &Rules, schema: &Value) -> Vec<Feature> {
    let mut features = vec![Feature::of_root(rules, schema)];
    if is_recursive(schema) {
        features.push(Feature::named(rules, "recursion", Change::Rewrite));
    }
    for (&size, &limit) in &rules.limits {
        let found = measure(schema, size);
        if found > limit {
            features.push(Feature {
                name: format!("{found} {size}, where {limit} is the limit"),
                support: Support::Refused,
                remedy: Change::Rewrite,
            });
        }
    }
    features
}

fn keyword_items(rules: &Rules, holder: &str, schema: &Value) -> Vec<Item> {
    let mut items = Vec::new();
    for keyword in KEYWORDS {
        if schema.get(keyword).is_some() {
            let feature = Feature::of_keyword(rules, schema, keyword);
            items.push(Item::new(holder, pointer::child(holder, keyword), feature));
        }
    }
    items
}

fn object_items(rules: &Rules, holder: &str, schema: &Value) -> Vec<Item> {
    let path = pointer::child(holder, "additionalProperties");
    let mut items = vec![Item::new(holder, path, Feature::of_openness(rules, schema))];
    let properties_path = pointer::child(holder, "properties");
    for name in optional_properties(schema) {
        let remedy = Change::Require(name.to_owned());
        let feature = Feature::named(rules, "optional property", remedy);
        items.push(Item::new(
            holder,
            pointer::child(&properties_path, name),
            feature,
        ));
    }
    items
}

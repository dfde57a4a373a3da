//! What each platform's strict mode does with each feature, from the dated data in `rules.json`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use repeval_core::{Platform, word};
use serde::Deserialize;

use super::measure::Size;

word! {
    /// From the worst to the best, which is the order that items are listed in.
    pub enum Support {
        /// The platform refuses the whole request.
        Refused,
        /// The request is accepted, and the feature is not held to.
        Unsupported,
        Unknown,
        Enforced,
    }
}

#[derive(Deserialize)]
struct File {
    date: String,
    platforms: HashMap<Platform, Rules>,
}

/// One platform's rules.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    enforced: Vec<String>,
    #[serde(default)]
    refused: Vec<String>,
    #[serde(default)]
    unsupported: Vec<String>,
    #[serde(default)]
    unknown: Vec<String>,
    /// For a feature in none of those lists.
    otherwise: Support,
    /// The values of `format` that are enforced.
    #[serde(default)]
    formats: Vec<String>,
    other_formats: Support,
    #[serde(default)]
    pub(super) limits: BTreeMap<Size, usize>,
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../rules.json")).expect("the rules are valid")
});

/// When the rules were last checked against the vendors' documents.
pub fn rules_date() -> &'static str {
    &FILE.date
}

impl Rules {
    pub(super) fn of(platform: Platform) -> &'static Self {
        &FILE.platforms[&platform]
    }

    /// `None` where the rules do not name the feature.
    pub(super) fn stated(&self, feature: &str) -> Option<Support> {
        let is_in = |features: &[String]| features.iter().any(|named| named == feature);
        if is_in(&self.refused) {
            Some(Support::Refused)
        } else if is_in(&self.unsupported) {
            Some(Support::Unsupported)
        } else if is_in(&self.unknown) {
            Some(Support::Unknown)
        } else if is_in(&self.enforced) {
            Some(Support::Enforced)
        } else {
            None
        }
    }

    pub(super) fn support(&self, feature: &str) -> Support {
        self.stated(feature).unwrap_or(self.otherwise)
    }

    pub(super) fn support_of_format(&self, format: &str) -> Support {
        if self.formats.iter().any(|known| known == format) {
            Support::Enforced
        } else {
            self.other_formats
        }
    }
}

//! What each platform's strict mode does with each feature of a schema, as dated data in `rules.json`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use repeval_core::{Platform, word};
use serde::Deserialize;

use crate::measure::Size;

word! {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rules {
    enforced: Vec<String>,
    #[serde(default)]
    refused: Vec<String>,
    #[serde(default)]
    unsupported: Vec<String>,
    #[serde(default)]
    unknown: Vec<String>,
    otherwise: Support,
    #[serde(default)]
    formats: Vec<String>,
    other_formats: Support,
    #[serde(default)]
    pub(crate) limits: BTreeMap<Size, usize>,
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../rules.json")).expect("the rules are valid")
});

/// When the rules were last checked against the vendors' documents.
pub fn rules_date() -> &'static str {
    &FILE.date
}

impl Rules {
    pub(crate) fn of(platform: Platform) -> &'static Self {
        &FILE.platforms[&platform]
    }

    /// `None` where the rules do not name the feature.
    pub(crate) fn stated(&self, feature: &str) -> Option<Support> {
        let lists = [
            (&self.refused, Support::Refused),
            (&self.unsupported, Support::Unsupported),
            (&self.unknown, Support::Unknown),
            (&self.enforced, Support::Enforced),
        ];
        lists
            .into_iter()
            .find(|(features, _)| features.iter().any(|named| named == feature))
            .map(|(_, support)| support)
    }

    pub(crate) fn support(&self, feature: &str) -> Support {
        self.stated(feature).unwrap_or(self.otherwise)
    }

    pub(crate) fn format(&self, format: &str) -> Support {
        if self.formats.iter().any(|known| known == format) {
            Support::Enforced
        } else {
            self.other_formats
        }
    }
}

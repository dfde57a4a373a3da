//! The settings that a reply is generated with, and how a suite, a model and a condition add up.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::json;

/// What a request asks for beside its messages.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    /// `None` leaves the field out of the request.
    pub temperature: Option<Number>,
    pub max_output_tokens: u32,
    pub params: Map<String, Value>,
    /// The first repeat's. `None` sends no seed.
    pub seed: Option<u32>,
    /// Whether the reply is to come as a stream of events.
    pub stream: bool,
}

/// The settings that one table of a manifest gives. Run files store a condition's as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SamplingChanges {
    pub temperature: Option<Setting<Number>>,
    pub max_output_tokens: Option<u32>,
    pub params: Map<String, Value>,
    pub seed: Option<Setting<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<bool>,
}

/// A field of a request that may also be left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting<T> {
    Omitted,
    Sent(T),
}

impl<T> Setting<T> {
    pub fn sent(&self) -> Option<&T> {
        match self {
            Self::Omitted => None,
            Self::Sent(value) => Some(value),
        }
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            temperature: Some(0.into()),
            max_output_tokens: Self::DEFAULT_MAX_OUTPUT_TOKENS,
            params: Map::new(),
            seed: None,
            stream: false,
        }
    }
}

impl Sampling {
    pub const HIGHEST_CAP: u32 = 10_000_000;
    /// What is suggested for a model that reasons.
    pub const ROOMY_CAP: u32 = 8192;
    const DEFAULT_MAX_OUTPUT_TOKENS: u32 = 2048;

    /// `params` are merged, and any other setting is replaced.
    pub fn changed_by(mut self, changes: &SamplingChanges) -> Self {
        if let Some(temperature) = &changes.temperature {
            self.temperature = temperature.sent().cloned();
        }
        if let Some(tokens) = changes.max_output_tokens {
            self.max_output_tokens = tokens;
        }
        if let Some(seed) = &changes.seed {
            self.seed = seed.sent().copied();
        }
        self.stream = changes.stream.unwrap_or(self.stream);
        json::merge(&mut self.params, &changes.params);
        self
    }

    /// With the seed of that repeat, which counts from 1.
    pub fn for_repeat(mut self, repeat: u32) -> Self {
        let index = repeat.saturating_sub(1);
        self.seed = self.seed.map(|seed| seed.saturating_add(index));
        self
    }

    pub fn has_zero_temperature(&self) -> bool {
        self.temperature.as_ref().and_then(Number::as_f64) == Some(0.0)
    }
}

impl SamplingChanges {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Where both have a setting, that of `later` wins.
    pub fn add(&mut self, later: Self) {
        self.temperature = later.temperature.or(self.temperature.take());
        self.max_output_tokens = later.max_output_tokens.or(self.max_output_tokens);
        self.seed = later.seed.or(self.seed.take());
        self.stream = later.stream.or(self.stream);
        json::merge(&mut self.params, &later.params);
    }
}

//! `capabilities.json`: every probe that was made, newest last.

use indexmap::IndexMap;
use repeval_core::{Model, OutputMode, Provider, Spending, Usd, word};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const FORMAT: u32 = 1;

word! {
    /// Where samples disagree, the earliest of these stands: one reply that escapes shows that
    /// nothing held it.
    pub enum Outcome {
        Ignored,
        /// The provider tried to enforce, and gave up.
        Failed,
        Rejected,
        NotFollowed,
        Enforced,
        Followed,
        /// An outage, a refusal or a cut-off proves nothing.
        Unknown,
    }
}

#[derive(Serialize, Deserialize)]
pub struct Capabilities {
    format: u32,
    pub probes: Vec<Probe>,
    /// What a later version has added is written back as it was.
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Probe {
    pub probed_at: jiff::Timestamp,
    pub provider: Provider,
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stream: bool,
    /// The provider says that there is no such model.
    #[serde(default)]
    pub missing: bool,
    /// Why the probe could not go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub modes: IndexMap<OutputMode, Tested>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub keywords: IndexMap<String, Tested>,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tested {
    pub outcome: Outcome,
    #[serde(default)]
    pub disagreement: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default)]
    pub(super) samples: Vec<Sample>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sample {
    pub(super) outcome: Outcome,
    pub(super) reason: String,
    pub(super) calls: Vec<Evidence>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) request: String,
    pub(super) http_status: Option<u16>,
    pub(super) response: Option<String>,
    pub(super) cost_usd: Option<Usd>,
}

#[derive(Debug, thiserror::Error)]
pub enum UnreadableProbes {
    #[error("this is not a file that `repeval probe` wrote: {0}")]
    Foreign(#[from] serde_json::Error),
    #[error("it has format {format}, from a newer version of repeval")]
    TooNew { format: u64 },
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            format: FORMAT,
            probes: Vec::new(),
            other: Map::new(),
        }
    }
}

impl Capabilities {
    pub fn parse(text: &str) -> Result<Self, UnreadableProbes> {
        let value: Value = serde_json::from_str(text)?;
        if let Some(format) = value["format"].as_u64()
            && format > FORMAT.into()
        {
            return Err(UnreadableProbes::TooNew { format });
        }
        Ok(serde_json::from_str(text)?)
    }

    /// Newest first. Another address or upstream is another route, however alike the model, and so
    /// is a stream.
    pub fn of(&self, model: &Model) -> impl Iterator<Item = &Probe> {
        self.probes
            .iter()
            .rev()
            .filter(move |probe| probe.is_of(model))
    }
}

impl Probe {
    /// Each mode, then each keyword, by name.
    pub fn results(&self) -> impl Iterator<Item = (String, &Tested)> {
        let modes = self
            .modes
            .iter()
            .map(|(mode, tested)| (mode.to_string(), tested));
        modes.chain(
            self.keywords
                .iter()
                .map(|(name, tested)| (name.clone(), tested)),
        )
    }

    pub fn spending(&self) -> Spending {
        let mut spending = Spending::default();
        let samples = self.results().flat_map(|(_, tested)| &tested.samples);
        for call in samples.flat_map(|sample| &sample.calls) {
            spending.add_call(call.cost_usd, None);
        }
        spending
    }

    fn is_of(&self, model: &Model) -> bool {
        let is_same_address = self.base_url.is_none() || self.base_url == model.base_url;
        self.provider == model.provider
            && self.model == model.model
            && self.upstream == model.upstream
            && self.stream == model.stream
            && is_same_address
    }
}

impl Tested {
    pub(super) fn lacking(feature: &str) -> Self {
        Self {
            outcome: Outcome::Rejected,
            disagreement: false,
            note: Some(format!("the API has no {feature}, so nothing was sent")),
            samples: Vec::new(),
        }
    }

    pub(super) fn from_samples(samples: Vec<Sample>) -> Self {
        let decisive = samples.iter().min_by_key(|sample| sample.outcome);
        let outcome = decisive.map_or(Outcome::Unknown, |sample| sample.outcome);
        Self {
            outcome,
            disagreement: samples.iter().any(|sample| sample.outcome != outcome),
            note: decisive
                .map(|sample| sample.reason.clone())
                .filter(|reason| !reason.is_empty()),
            samples,
        }
    }

    /// `enforced`, or `ignored (1 of 3)` where the samples disagree.
    pub fn summary(&self) -> String {
        let outcome = self.outcome;
        if !self.disagreement {
            return outcome.to_string();
        }
        let agreeing = self
            .samples
            .iter()
            .filter(|sample| sample.outcome == outcome)
            .count();
        format!("{outcome} ({agreeing} of {})", self.samples.len())
    }
}

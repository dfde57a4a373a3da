//! `capabilities.json`: every probe that was made, newest last.

use indexmap::IndexMap;
use repeval_core::{Model, OutputMode, Provider, Usd, word};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const FORMAT: u32 = 1;

word! {
    /// Where samples disagree, the earliest of these stands: one reply that escapes shows that nothing held it.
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
    pub(crate) other: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tested {
    pub outcome: Outcome,
    #[serde(default)]
    pub disagreement: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default)]
    pub(crate) samples: Vec<Sample>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) outcome: Outcome,
    pub(crate) reason: String,
    pub(crate) calls: Vec<Evidence>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) request: String,
    pub(crate) http_status: Option<u16>,
    pub(crate) response: Option<String>,
    pub(crate) cost_usd: Option<Usd>,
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
    pub fn parse(text: &str) -> Result<Self, String> {
        let unreadable = |error| format!("this is not a file that `repeval probe` wrote: {error}");
        match serde_json::from_str::<Value>(text).map_err(unreadable)?["format"].as_u64() {
            Some(format) if format > FORMAT.into() => Err(format!(
                "it has format {format}, from a newer version of repeval"
            )),
            _ => serde_json::from_str(text).map_err(unreadable),
        }
    }

    /// Newest first. Another address or upstream is another route, however alike the model.
    pub fn of(&self, model: &Model) -> impl Iterator<Item = &Probe> {
        self.probes.iter().rev().filter(move |probe| {
            (probe.provider, &probe.model, &probe.upstream)
                == (model.provider, &model.model, &model.upstream)
                && probe
                    .base_url
                    .as_ref()
                    .is_none_or(|probed| Some(probed) == model.base_url.as_ref())
        })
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

    pub fn spending(&self) -> repeval_core::Spending {
        let mut spending = repeval_core::Spending::default();
        let samples = self.results().flat_map(|(_, tested)| &tested.samples);
        samples
            .flat_map(|sample| &sample.calls)
            .for_each(|call| spending.add_call(call.cost_usd, None));
        spending
    }
}

impl Tested {
    pub(crate) fn from_samples(samples: Vec<Sample>) -> Self {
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
        let agreeing = self
            .samples
            .iter()
            .filter(|sample| sample.outcome == self.outcome)
            .count();
        match self.disagreement {
            true => format!("{} ({agreeing} of {})", self.outcome, self.samples.len()),
            false => self.outcome.to_string(),
        }
    }
}

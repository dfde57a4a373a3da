//! A route to a model, and its settings. Run files store it as JSON, so a new field needs a
//! default.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::{
    Application, Dialect, ListPrice, Platform, Price, Provider, Sampling, SamplingChanges, Usd,
};

/// A named route to a model. A condition may change how it is sampled, so what a cell sends is
/// told by [`Experiment::sampling_of`](crate::Experiment::sampling_of).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub name: String,
    pub provider: Provider,
    /// The id that the provider knows it by, or an application's command, function or URL.
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub api_version: Option<String>,
    pub headers: IndexMap<String, HeaderValue>,
    pub upstream: Option<String>,
    pub platform: Option<Platform>,
    pub price: Option<Price>,
    pub params: Map<String, Value>,
    /// `None` leaves the field out of the request.
    pub temperature: Option<Number>,
    pub max_output_tokens: u32,
    /// Under `strict_tool`, whether the request forces a call. Some models refuse that.
    pub force_tool: bool,
    pub concurrency: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    /// The exact weights of an embedded model, or an application's version. It is known only once
    /// a run starts.
    pub revision: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_seed: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stream: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub application: Option<Application>,
    /// Only for a model without a `price`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list_price: Option<Box<ListPrice>>,
    /// Only for a [`Cloud`](crate::Cloud).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

impl Model {
    /// A model with every setting at its default.
    pub fn new(name: &str, provider: Provider, model: &str) -> Self {
        let price = match provider {
            Provider::Local => Some(Price::default()),
            _ => None,
        };
        let sampling = Sampling::default();
        let dialect = provider.dialect(model);
        Self {
            name: name.to_owned(),
            provider,
            model: model.to_owned(),
            base_url: None,
            api_key_env: None,
            api_version: dialect.api_version.map(str::to_owned),
            headers: IndexMap::new(),
            upstream: None,
            platform: dialect.platform,
            price,
            params: sampling.params,
            temperature: sampling.temperature,
            max_output_tokens: sampling.max_output_tokens,
            force_tool: true,
            concurrency: None,
            requests_per_minute: None,
            tokens_per_minute: None,
            revision: None,
            sample_seed: sampling.seed,
            stream: sampling.stream,
            tags: BTreeMap::new(),
            application: None,
            list_price: None,
            region: None,
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.provider.dialect(&self.model)
    }

    /// False of no models at all.
    pub fn are_all_applications(models: &[Self]) -> bool {
        !models.is_empty() && models.iter().all(|model| model.provider.is_application())
    }

    /// Its own, before any condition changes it.
    pub fn sampling(&self) -> Sampling {
        Sampling {
            temperature: self.temperature.clone(),
            max_output_tokens: self.max_output_tokens,
            params: self.params.clone(),
            seed: self.sample_seed,
            stream: self.stream,
        }
    }

    pub fn with_sampling(self, sampling: Sampling) -> Self {
        Self {
            temperature: sampling.temperature,
            max_output_tokens: sampling.max_output_tokens,
            params: sampling.params,
            sample_seed: sampling.seed,
            stream: sampling.stream,
            ..self
        }
    }

    pub fn with_changes(self, changes: &SamplingChanges) -> Self {
        let sampling = self.sampling().changed_by(changes);
        self.with_sampling(sampling)
    }

    pub fn has_price(&self) -> bool {
        self.price_for(0).is_some()
    }

    /// What a call with so many input tokens is charged at.
    pub fn price_for(&self, input_tokens: u64) -> Option<Price> {
        let listed = || self.list_price.as_ref()?.for_input(input_tokens);
        self.price.or_else(listed)
    }

    /// The most that a call can cost, or `None` without a price.
    pub fn worst_case(&self, most_input_tokens: u64, max_output_tokens: u64) -> Option<Usd> {
        let price = self.price_for(most_input_tokens)?;
        Some(price.worst_case(most_input_tokens, max_output_tokens))
    }

    pub fn charge_as_in_batch(&mut self) {
        self.price = self.price.map(Price::in_batch);
        if let Some(listed) = &mut self.list_price {
            listed.tiers.clone_from(&listed.batch_tiers);
        }
    }

    /// Whether its costs are known only from what it reports.
    pub fn states_its_own_cost(&self) -> bool {
        let application = self.application.as_ref();
        self.price.is_none() && application.is_some_and(Application::can_report_cost)
    }

    /// Whether it is an application of which nothing tells one state from another.
    pub fn lacks_a_version(&self) -> bool {
        let application = self.application.as_ref();
        application.is_some_and(|application| application.version.is_none())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeaderValue {
    Text(String),
    /// The name of a variable. Its value is never frozen.
    Env(String),
}

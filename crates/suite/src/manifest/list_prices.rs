//! Looks a model up in the table of the `genai-prices` crate.
//!
//! That crate prices a call, and does not show its rates. So they are read from what it would
//! charge for made-up calls. A run then adds up exact amounts, and resumes at the same rates under
//! any later release.

use genai_prices::{PriceCalculation, PriceRequest, Usage, UsageKey};
use repeval_core::{Experiment, ListPrice, Model, Price, PriceTier, Provider, Usd};
use serde_json::{Map, Value};

const SOURCE: &str = "genai-prices 0.2.1";
/// Fields of a request that choose other rates than the standard ones.
const PARAMS_WITH_OTHER_RATES: &[&str] = &["service_tier", "serviceTier", "speed", "inference_geo"];
/// Below every tier, and above every one.
const SHORT_INPUT: u64 = 1000;
const LONG_INPUT: u64 = 10_000_000;
const MILLION: f64 = 1e6;

/// Gives a model without a price its vendor's, where the table knows it.
pub(super) fn with_list_price(mut model: Model) -> Model {
    if model.price.is_none() && !chooses_other_rates(&model.params) {
        model.list_price = look_up(&model).map(Box::new);
    }
    model
}

/// A model has one price in all its cells, so a condition that changes it leaves it unknown.
pub(super) fn forget_where_conditions_differ(experiment: &mut Experiment) {
    for cell in 0..experiment.cells.len() {
        if chooses_other_rates(&experiment.condition_of(cell).sampling.params) {
            let model = experiment.cells[cell].model;
            experiment.models[model].list_price = None;
        }
    }
}

fn chooses_other_rates(params: &Map<String, Value>) -> bool {
    let mut values = PARAMS_WITH_OTHER_RATES
        .iter()
        .filter_map(|key| params.get(*key));
    values.any(|value| {
        !matches!(
            value.as_str(),
            Some("default" | "standard" | "standard_only")
        )
    })
}

fn look_up(model: &Model) -> Option<ListPrice> {
    let standard = Query {
        vendor: vendor(model)?,
        id: &model.model,
        is_batched: false,
    };
    let batched = Query {
        is_batched: true,
        ..standard
    };
    let empty_call = standard.charge(&[])?;
    let has_fee_per_call = empty_call.total_price > 0.0;
    if has_fee_per_call {
        return None;
    }
    Some(ListPrice {
        source: SOURCE.to_owned(),
        entry: empty_call.model_id,
        date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
        tiers: standard.tiers()?,
        batch_tiers: batched.tiers()?,
    })
}

fn vendor(model: &Model) -> Option<&'static str> {
    match model.provider {
        // OpenAI does not serve its open models, so this is somebody else's server.
        Provider::Openai | Provider::OpenaiResponses if model.model.starts_with("gpt-oss") => None,
        Provider::Openai | Provider::OpenaiResponses => Some("openai"),
        Provider::Azure => Some("azure"),
        Provider::Anthropic => Some("anthropic"),
        Provider::Gemini | Provider::Vertex => Some("google"),
        Provider::Bedrock => Some("aws"),
        Provider::Groq => Some("groq"),
        Provider::Openrouter => Some("openrouter"),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Query<'a> {
    vendor: &'static str,
    id: &'a str,
    is_batched: bool,
}

impl Query<'_> {
    fn tiers(&self) -> Option<Vec<PriceTier>> {
        let last_price = self.price_at(LONG_INPUT)?;
        let mut tier = PriceTier {
            from_input_tokens: 0,
            price: self.price_at(SHORT_INPUT)?,
        };
        let mut tiers = vec![tier];
        while tier.price != last_price {
            tier = self.tier_after(tier)?;
            tiers.push(tier);
        }
        Some(tiers)
    }

    /// Finds by bisection the shortest input that has another price.
    fn tier_after(&self, tier: PriceTier) -> Option<PriceTier> {
        let mut within = tier.from_input_tokens.max(SHORT_INPUT);
        let mut beyond = LONG_INPUT;
        while beyond - within > 1 {
            let middle = within.midpoint(beyond);
            if self.price_at(middle)? == tier.price {
                within = middle;
            } else {
                beyond = middle;
            }
        }
        Some(PriceTier {
            from_input_tokens: beyond,
            price: self.price_at(beyond)?,
        })
    }

    /// `None` for an entry that lacks a rate, which is not the same as a free one.
    fn price_at(&self, input_tokens: u64) -> Option<Price> {
        let tokens = input_tokens as f64;
        let rate = |dollars: f64| {
            format!("{:.8}", dollars / tokens * MILLION)
                .parse::<Usd>()
                .ok()
        };
        let charge_with = |key| self.charge(&[(UsageKey::INPUT_TOKENS, tokens), (key, tokens)]);

        let plain = charge_with(UsageKey::OUTPUT_TOKENS)?;
        let input = rate(plain.input_price)?;
        let output = rate(plain.output_price)?;
        if input == Usd::ZERO || output == Usd::ZERO {
            return None;
        }
        let cache_read = rate(charge_with(UsageKey::CACHE_READ_TOKENS)?.input_price)?;
        let cache_write = rate(charge_with(UsageKey::CACHE_WRITE_TOKENS)?.input_price)?;
        Some(Price {
            input,
            output,
            cache_read: (cache_read != input).then_some(cache_read),
            cache_write: (cache_write != input).then_some(cache_write),
        })
    }

    fn charge(&self, tokens: &[(UsageKey, f64)]) -> Option<PriceCalculation> {
        let usage: Usage = tokens.iter().cloned().collect();
        let mut request = PriceRequest::new(self.id, &usage).with_provider_id(self.vendor);
        if self.is_batched {
            request = request.with_price_context("processing", "batch");
        }
        genai_prices::calculate(&request).ok()
    }
}

//! A vendor's published rates, as a run freezes them for a model that has no `price` of its own.

use serde::{Deserialize, Serialize};

use crate::Price;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListPrice {
    /// The table, with its version.
    pub source: String,
    /// The table's name for the model.
    pub entry: String,
    /// The day for which the table gave these rates.
    pub date: String,
    /// From the shortest prompts to the longest. The first starts at 0.
    pub tiers: Vec<PriceTier>,
    pub batch_tiers: Vec<PriceTier>,
}

/// The price of every token of a call that has at least so many input tokens.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PriceTier {
    pub from_input_tokens: u64,
    pub price: Price,
}

impl ListPrice {
    pub(crate) fn for_input(&self, input_tokens: u64) -> Option<Price> {
        let mut tiers = self.tiers.iter();
        let tier = tiers.rfind(|tier| tier.from_input_tokens <= input_tokens)?;
        Some(tier.price)
    }

    /// For reading: where the rates come from.
    pub fn origin(&self) -> String {
        let Self {
            entry,
            date,
            source,
            ..
        } = self;
        format!("the list price of {entry} on {date}, from {source}")
    }
}

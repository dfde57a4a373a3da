//! How a run operates, as opposed to what it measures.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Usd;

const MAX_SHARDS: u32 = 100_000;

/// How to operate, not what is measured: flags override these, also on resume.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub concurrency: u32,
    pub budget_usd: Option<Usd>,
    pub timeout_s: f64,
    /// Further tries after a transient fault.
    pub retries: u32,
    /// How long to wait for a provider that answers nothing. At 0, its trials become errors
    /// instead.
    pub outage_s: f64,
    /// A cell goes on though every call meets the same rejection, and its trials become errors.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub count_rejections: bool,
    /// Calls go through the providers' batch APIs.
    pub batch: bool,
    /// The most calls in one batch, if fewer than the provider takes.
    pub batch_size: Option<u32>,
}

impl Limits {
    pub const MAX_CONCURRENCY: u32 = 10_000;
    pub const MAX_RETRIES: u32 = 100;
    pub const MAX_SECONDS: f64 = 86_400.0;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: 16,
            budget_usd: None,
            // As long as the vendors' own SDKs wait.
            timeout_s: 600.0,
            retries: 4,
            outage_s: 60.0,
            count_rejections: false,
            batch: false,
            batch_size: None,
        }
    }
}

/// One of `count` equal shares of a plan, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("write I/N, with I from 1 to N and N up to {MAX_SHARDS}, as in 2/8")]
pub struct InvalidShard;

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let (index, count) = text.split_once('/').ok_or(InvalidShard)?;
        let index = index.parse().map_err(|_| InvalidShard)?;
        let count = count.parse().map_err(|_| InvalidShard)?;
        if index < 1 || index > count || count > MAX_SHARDS {
            return Err(InvalidShard);
        }
        Ok(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

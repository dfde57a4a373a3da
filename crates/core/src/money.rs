//! Exact dollars, token counts and prices.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// An exact, non-negative amount of US dollars. In JSON and SQL it is a decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Usd(Decimal);

impl Usd {
    pub const ZERO: Self = Self(Decimal::ZERO);
    pub const MILLIONTH: Self = Self(Decimal::from_parts(1, 0, 0, false, 6));

    pub fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }

    /// An equal share, or `None` of no shares.
    pub fn per(self, count: u64) -> Option<Self> {
        self.0.checked_div(count.into()).map(Self)
    }

    /// Not exact, so only for ratios and thresholds.
    pub fn to_f64(self) -> f64 {
        self.0.as_f64()
    }

    /// For reading, with three significant digits below a dollar: `$1.20`, `$0.00219`.
    pub fn rounded(self) -> String {
        let rounded = if self.0 < Decimal::ONE {
            self.0.round_sf(3).unwrap_or(self.0)
        } else {
            self.0.round_dp(2)
        };
        let rounded = rounded.normalize();
        if rounded.scale() <= 2 {
            format!("${rounded:.2}")
        } else {
            format!("${rounded}")
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{given}` is not an amount of dollars: write a number from 0 up, such as 2.50")]
pub struct InvalidAmount {
    given: String,
}

impl FromStr for Usd {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        let digits = text.trim().trim_start_matches('$');
        let parsed = if digits.contains(['e', 'E']) {
            Decimal::from_scientific(digits)
        } else {
            digits.parse()
        };
        match parsed {
            Ok(amount) if amount >= Decimal::ZERO => Ok(Self(amount)),
            _ => Err(InvalidAmount {
                given: text.to_owned(),
            }),
        }
    }
}

impl TryFrom<String> for Usd {
    type Error = InvalidAmount;

    fn try_from(text: String) -> Result<Self, InvalidAmount> {
        text.parse()
    }
}

impl From<Usd> for String {
    fn from(amount: Usd) -> Self {
        amount.to_string()
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalize().fmt(formatter)
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0).max(Decimal::ZERO))
    }
}

/// Tokens of one call, counted the same way for every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Includes the tokens read from and written to a cache.
    pub input_tokens: u64,
    /// Includes reasoning.
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub reasoning_tokens: u64,
}

/// Dollars per million tokens. Cached tokens without a price of their own cost as much as other
/// input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: Usd,
    pub output: Usd,
    pub cache_read: Option<Usd>,
    pub cache_write: Option<Usd>,
}

impl Price {
    /// OpenAI and Anthropic both charge half for a call in a batch.
    pub(crate) fn in_batch(self) -> Self {
        let half = |price: Usd| Usd(price.0 / Decimal::TWO);
        Self {
            input: half(self.input),
            output: half(self.output),
            cache_read: self.cache_read.map(half),
            cache_write: self.cache_write.map(half),
        }
    }

    pub fn cost(&self, usage: &Usage) -> Usd {
        let read = usage.cache_read_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - read);
        let uncached = usage.input_tokens - read - written;
        let read_price = self.cache_read.unwrap_or(self.input);
        let write_price = self.cache_write.unwrap_or(self.input);
        let input =
            self.input.times(uncached) + read_price.times(read) + write_price.times(written);
        per_million(input + self.output.times(usage.output_tokens))
    }

    /// The most that a call can cost.
    pub(crate) fn worst_case(&self, most_input_tokens: u64, max_output_tokens: u64) -> Usd {
        let dearest_input = [self.cache_read, self.cache_write]
            .into_iter()
            .flatten()
            .fold(self.input, Usd::max);
        per_million(dearest_input.times(most_input_tokens) + self.output.times(max_output_tokens))
    }
}

fn per_million(amount: Usd) -> Usd {
    Usd(amount.0 / Decimal::from(1_000_000))
}

/// What some calls cost. The allowance is budget held for calls of unknown cost, never a charge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Spending {
    pub calls: u64,
    pub known_usd: Usd,
    pub unknown_calls: u64,
    pub allowance_usd: Usd,
}

impl AddAssign for Spending {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.known_usd += other.known_usd;
        self.unknown_calls += other.unknown_calls;
        self.allowance_usd += other.allowance_usd;
    }
}

impl Spending {
    /// What was paid at the least. Failed calls often have no known cost, so this is given where as
    /// many calls have one as there are `replies`.
    pub fn least_cost(&self, replies: u64) -> Option<Usd> {
        let known_calls = self.calls - self.unknown_calls;
        let is_telling = replies > 0 && known_calls >= replies;
        self.whole_cost().or(is_telling.then_some(self.known_usd))
    }

    /// `None` if any call's cost is unknown.
    pub fn whole_cost(&self) -> Option<Usd> {
        (self.unknown_calls == 0).then_some(self.known_usd)
    }

    pub fn add_call(&mut self, cost: Option<Usd>, allowance: Option<Usd>) {
        self.calls += 1;
        self.known_usd += cost.unwrap_or_default();
        self.unknown_calls += u64::from(cost.is_none());
        self.allowance_usd += allowance.unwrap_or_default();
    }

    /// What counts against the budget.
    pub fn committed(&self) -> Usd {
        self.known_usd + self.allowance_usd
    }

    /// For reading: `$0.12`, `unknown`, or `$0.12 + 3 unknown`.
    pub fn summary(&self) -> String {
        if self.unknown_calls == 0 {
            return self.known_usd.rounded();
        }
        if self.known_usd == Usd::ZERO {
            return "unknown".to_owned();
        }
        format!(
            "{} + {} unknown",
            self.known_usd.rounded(),
            self.unknown_calls
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usd(text: &str) -> Usd {
        text.parse().unwrap()
    }

    #[test]
    fn each_token_is_priced_once() {
        let price = Price {
            input: usd("1"),
            output: usd("2"),
            cache_read: Some(usd("0.10")),
            cache_write: None,
        };
        let cached = Usage {
            input_tokens: 1000,
            cache_read_tokens: 900,
            ..Usage::default()
        };
        assert_eq!(price.cost(&cached), usd("0.00019"));
        let reasoned = Usage {
            output_tokens: 500,
            reasoning_tokens: 480,
            ..Usage::default()
        };
        assert_eq!(price.cost(&reasoned), usd("0.001"));
        let overcounted = Usage {
            input_tokens: 10,
            cache_read_tokens: 50,
            cache_write_tokens: 50,
            ..Usage::default()
        };
        assert_eq!(price.cost(&overcounted), usd("0.000001"));
    }

    #[test]
    fn amounts_are_read_exactly_and_rounded_only_for_reading() {
        assert_eq!(usd("7.75e-06").to_string(), "0.00000775");
        assert_eq!((usd("0.1") + usd("0.2")).to_string(), "0.3");
        assert_eq!(
            ["0", "0.5", "0.0021875", "12.346"].map(|a| usd(a).rounded()),
            ["$0.00", "$0.50", "$0.00219", "$12.35"]
        );
        assert!(
            ["-1", "NaN", "", "1,5", "1e999999"]
                .iter()
                .all(|text| text.parse::<Usd>().is_err())
        );
    }
}

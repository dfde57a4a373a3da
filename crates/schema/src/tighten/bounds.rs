//! Finds the contract's bounds on numbers, lengths and counts that a sent branch does not keep.

use bigdecimal::BigDecimal;
use serde_json::Value;

use super::kinds::constrains;
use super::{Gap, GapKind};
use crate::keywords::decimal;

const BOUNDS: [Bound; 8] = [
    Bound::on_value(Side::Lower, "minimum", "exclusiveMinimum"),
    Bound::on_value(Side::Upper, "maximum", "exclusiveMaximum"),
    Bound::on_count(Side::Lower, "minLength"),
    Bound::on_count(Side::Upper, "maxLength"),
    Bound::on_count(Side::Lower, "minItems"),
    Bound::on_count(Side::Upper, "maxItems"),
    Bound::on_count(Side::Lower, "minProperties"),
    Bound::on_count(Side::Upper, "maxProperties"),
];

pub(super) fn lost_bounds(sent: &Value, contract: &Value, path: &str) -> Vec<Gap> {
    let lost = |keyword: &str| {
        let value = &contract[keyword];
        let message = format!("the contract's {keyword} of {value} is not kept");
        Gap::new(path, GapKind::LostBound, message)
    };
    let mut gaps = Vec::new();
    for bound in BOUNDS {
        if constrains(bound.keyword, sent) && !bound.is_kept(sent, contract) {
            gaps.push(lost(bound.keyword_in(contract)));
        }
    }
    if constrains("multipleOf", sent) && !keeps_step(sent, contract) {
        gaps.push(lost("multipleOf"));
    }
    gaps
}

/// One of the ways in which a schema can limit a value.
#[derive(Clone, Copy)]
struct Bound {
    side: Side,
    keyword: &'static str,
    /// The keyword of its exclusive form, which a bound on a count does not have.
    exclusive: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Lower,
    Upper,
}

/// How much a bound forbids. A greater one forbids all that a lesser one does.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Strictness {
    /// The limit, negated for an upper bound.
    level: BigDecimal,
    excludes_limit: bool,
}

impl Bound {
    const fn on_value(side: Side, keyword: &'static str, exclusive: &'static str) -> Self {
        Self {
            side,
            keyword,
            exclusive: Some(exclusive),
        }
    }

    const fn on_count(side: Side, keyword: &'static str) -> Self {
        Self {
            side,
            keyword,
            exclusive: None,
        }
    }

    fn is_kept(self, sent: &Value, contract: &Value) -> bool {
        // `None`, for no bound at all, is less than any `Some`.
        let sent_strictness = self.strictness_in(sent).max(self.natural_strictness());
        sent_strictness >= self.strictness_in(contract)
    }

    /// No count is below zero, whatever a schema says.
    fn natural_strictness(self) -> Option<Strictness> {
        let is_least_count = self.side == Side::Lower && self.exclusive.is_none();
        is_least_count.then(|| Strictness {
            level: BigDecimal::from(0),
            excludes_limit: false,
        })
    }

    fn strictness_in(self, schema: &Value) -> Option<Strictness> {
        let plain = self.level(schema, self.keyword).map(|level| Strictness {
            level,
            // In draft 4, the exclusive keyword is a flag on the plain one.
            excludes_limit: self.exclusive.is_some_and(|flag| schema[flag] == true),
        });
        let Some(exclusive_keyword) = self.exclusive else {
            return plain;
        };
        let exclusive = self
            .level(schema, exclusive_keyword)
            .map(|level| Strictness {
                level,
                excludes_limit: true,
            });
        plain.max(exclusive)
    }

    fn level(self, schema: &Value, keyword: &str) -> Option<BigDecimal> {
        let limit = decimal(schema, keyword)?;
        match self.side {
            Side::Lower => Some(limit),
            Side::Upper => Some(-limit),
        }
    }

    /// The keyword that `schema` writes this bound's limit under.
    fn keyword_in(self, schema: &Value) -> &'static str {
        match self.exclusive {
            Some(exclusive) if schema[exclusive].is_number() => exclusive,
            _ => self.keyword,
        }
    }
}

/// Whether every number that is sent is a multiple of the contract's `multipleOf`.
fn keeps_step(sent: &Value, contract: &Value) -> bool {
    let Some(contract_step) = decimal(contract, "multipleOf") else {
        return true;
    };
    let sent_step = match decimal(sent, "multipleOf") {
        Some(step) => step,
        None if sent["type"] == "integer" => BigDecimal::from(1),
        None => return false,
    };
    contract_step > 0 && (sent_step / &contract_step).is_integer()
}

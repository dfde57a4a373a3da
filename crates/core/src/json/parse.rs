//! Parses JSON within stated limits.

use serde_json::Value;

use super::{duplicates, unquoted};

/// The deepest nesting of lists and objects that is read.
pub const MAX_DEPTH: usize = 100;
/// The most digits, and the largest exponent, of a number. Exact arithmetic on more would stall.
const MAX_DIGITS: usize = 1000;
/// The parser would read an object with such a key as a number.
const RESERVED_KEY_START: &str = r#""$serde_json::private::"#;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Syntax(serde_json::Error),
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("a number has more than {MAX_DIGITS} digits")]
    HugeNumber,
}

#[derive(Debug)]
pub struct Parsed {
    /// Of keys given twice, this holds the last.
    pub value: Value,
    /// Pointers of the keys given more than once.
    pub duplicates: Vec<String>,
}

pub fn parse(text: &str) -> Result<Parsed, ParseError> {
    let value: Value = serde_json::from_str(text).map_err(syntax_or_depth)?;
    let kept_keys = check_limits(&value, 0)?;
    // Looking for duplicates is slow, so it is done only when a key was lost.
    if has_so_many_keys(text, kept_keys) {
        return Ok(Parsed {
            value,
            duplicates: Vec::new(),
        });
    }
    if text.contains(RESERVED_KEY_START) {
        let error = serde::de::Error::custom("it has a key that the parser reserves");
        return Err(ParseError::Syntax(error));
    }
    let duplicates = duplicates::find(text).map_err(ParseError::Syntax)?;
    Ok(Parsed { value, duplicates })
}

fn syntax_or_depth(error: serde_json::Error) -> ParseError {
    if error.to_string().starts_with("recursion limit") {
        return ParseError::TooDeep;
    }
    ParseError::Syntax(error)
}

/// Each key has one colon outside the strings. Counting all colons is quicker, and often enough.
fn has_so_many_keys(text: &str, keys: usize) -> bool {
    let all_colons = text.bytes().filter(|byte| *byte == b':');
    if all_colons.count() == keys {
        return true;
    }
    let bare_colons = unquoted(text).filter(|(_, byte)| *byte == b':');
    bare_colons.count() == keys
}

/// Returns the number of keys in `value`, at any depth.
fn check_limits(value: &Value, depth: usize) -> Result<usize, ParseError> {
    let below = |value| check_limits(value, depth + 1);
    match value {
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(ParseError::TooDeep),
        Value::Array(items) => items.iter().map(below).sum(),
        Value::Object(fields) => {
            let keys_below: usize = fields.values().map(below).sum::<Result<_, _>>()?;
            Ok(fields.len() + keys_below)
        }
        Value::Number(number) if is_huge(number.as_str()) => Err(ParseError::HugeNumber),
        _ => Ok(0),
    }
}

pub(super) fn is_huge(number: &str) -> bool {
    if number.len() > MAX_DIGITS {
        return true;
    }
    let Some((_, exponent)) = number.split_once(['e', 'E']) else {
        return false;
    };
    match exponent.parse::<isize>() {
        Ok(power) => power.unsigned_abs() > MAX_DIGITS,
        Err(_) => true,
    }
}

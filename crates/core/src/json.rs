//! Strict JSON parsing within stated limits, and exact comparison.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use bigdecimal::BigDecimal;
use serde::Serialize;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use crate::pointer;

/// The deepest nesting of lists and objects that is read.
pub const MAX_DEPTH: usize = 100;
/// The most digits, and the largest exponent, of a number. Exact arithmetic on more would stall.
const MAX_DIGITS: usize = 1000;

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
    let value: Value = serde_json::from_str(text).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            ParseError::TooDeep
        } else {
            ParseError::Syntax(error)
        }
    })?;
    let kept_keys = check_limits(&value, 0)?;
    let mut duplicates = Vec::new();
    // The second pass is slow, so it runs only when a key was lost in the first.
    let colons = text.bytes().filter(|byte| *byte == b':').count();
    if kept_keys != colons && kept_keys != unquoted(text).filter(|(_, byte)| *byte == b':').count()
    {
        if text.contains(r#""$serde_json::private::"#) {
            // The parser would read such an object as a number.
            return Err(ParseError::Syntax(serde::de::Error::custom(
                "it has a key that the parser reserves",
            )));
        }
        DuplicateFinder {
            path: String::new(),
            found: &mut duplicates,
        }
        .deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(ParseError::Syntax)?;
    }
    Ok(Parsed { value, duplicates })
}

/// Puts U+FFFD for each escaped half of a surrogate pair that stands alone, as it does where a reply was cut.
pub fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(offset) = text
        .as_bytes()
        .iter()
        .skip(at)
        .position(|byte| *byte == b'\\')
    {
        at += offset;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 6,
            (Some(0xd800..0xe000), _) => mended.to_mut().replace_range(at..at + 6, r"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

/// The bytes outside JSON strings, with their offsets.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut in_string, mut escaped) = (false, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        let was_in_string = in_string;
        if escaped {
            escaped = false;
        } else if byte == b'"' {
            in_string = !in_string;
        } else if byte == b'\\' {
            escaped = in_string;
        }
        !was_in_string && !in_string
    })
}

/// Returns the number of keys in `value`, at any depth.
fn check_limits(value: &Value, depth: usize) -> Result<usize, ParseError> {
    let below = |value| check_limits(value, depth + 1);
    match value {
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(ParseError::TooDeep),
        Value::Array(items) => items.iter().map(below).sum(),
        Value::Object(fields) => {
            Ok(fields.len() + fields.values().map(below).sum::<Result<usize, _>>()?)
        }
        Value::Number(number) if is_huge(number.as_str()) => Err(ParseError::HugeNumber),
        _ => Ok(0),
    }
}

fn is_huge(number: &str) -> bool {
    let exponent = number
        .split_once(['e', 'E'])
        .map_or("0", |(_, exponent)| exponent);
    number.len() > MAX_DIGITS
        || !exponent
            .parse::<isize>()
            .is_ok_and(|power| power.unsigned_abs() <= MAX_DIGITS)
}

/// The exact value of a number written in text, if it is within [`MAX_DIGITS`].
pub fn decimal(number: &str) -> Option<BigDecimal> {
    if is_huge(number) {
        None
    } else {
        number.parse().ok()
    }
}

/// Equality by value: `1.0` is `1`, `true` is not, and key order does not matter.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => within(a, b, None),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

/// Whether two numbers differ by no more than `tolerance`, in exact arithmetic.
pub fn within(a: &Number, b: &Number, tolerance: Option<&Number>) -> bool {
    let exact = |number: &Number| decimal(number.as_str());
    a == b
        || exact(a)
            .zip(exact(b))
            .is_some_and(|(a, b)| (a - b).abs() <= tolerance.and_then(exact).unwrap_or_default())
}

/// Compact JSON of one of repeval's own types.
pub fn to_text(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("repeval's types have only string keys")
}

/// A string as its own text, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// A value, shortened to fit in a message.
pub fn brief(value: &Value) -> String {
    crate::text::excerpt(&value.to_string(), 80).into_owned()
}

/// The kind of a value, with its article: `a list`.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

struct DuplicateFinder<'a> {
    path: String,
    found: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for DuplicateFinder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for DuplicateFinder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    pass_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0_usize.. {
            let item = DuplicateFinder {
                path: pointer::child(&self.path, index),
                found: self.found,
            };
            if items.next_element_seed(item)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
        while let Some(key) = fields.next_key::<String>()? {
            let path = pointer::child(&self.path, &key);
            if !seen.insert(key.clone()) && reported.insert(key) {
                self.found.push(path.clone());
            }
            fields.next_value_seed(DuplicateFinder {
                path,
                found: self.found,
            })?;
        }
        Ok(())
    }
}

//! Reads words and numbers in prose as people would.

pub(crate) mod numbers;
pub(crate) mod words;

use regex::Regex;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

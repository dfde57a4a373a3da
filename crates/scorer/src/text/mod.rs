//! Reads words and numbers in prose as people would.

pub(crate) mod numbers;
mod signs;
pub(crate) mod words;

use regex::Regex;

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

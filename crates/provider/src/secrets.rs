//! Removes keys from whatever a provider sends back, before anything stores or shows it.

use std::borrow::Cow;

use regex::bytes::{NoExpand, Regex};
use secrecy::{ExposeSecret, SecretString};

/// Local servers are given keys such as `x` or `none`. Cutting those out of a reply would alter the answer.
const SHORTEST_IN_A_REPLY: usize = 8;
const SHORTEST_IN_AN_ERROR: usize = 4;

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<Secret>,
}

#[derive(Clone)]
struct Secret {
    pattern: Regex,
    length: usize,
    marker: String,
}

impl Redactor {
    pub(crate) fn add(&mut self, variable: &str, value: &SecretString) {
        // A header's value may be `Bearer KEY`, and the key may be echoed alone.
        let value = value.expose_secret();
        let value = value.strip_prefix("Bearer ").unwrap_or(value);
        let spellings = |c: char| match c.is_ascii_alphanumeric() {
            true => c.to_string(),
            false => format!(
                r"(?:\\*{}|(?i:\\+u{code:04x}|%{code:02x}))",
                regex::escape(&c.to_string()),
                code = u32::from(c)
            ),
        };
        let literal = || Regex::new(&regex::escape(value));
        let pattern =
            Regex::new(&value.chars().map(spellings).collect::<String>()).or_else(|_| literal());
        if let Ok(pattern) = pattern {
            self.secrets.push(Secret {
                pattern,
                length: value.len(),
                marker: format!("[redacted {variable}]"),
            });
        }
    }

    pub(crate) fn bytes(&self, mut body: Vec<u8>, is_error: bool) -> Vec<u8> {
        let shortest = if is_error {
            SHORTEST_IN_AN_ERROR
        } else {
            SHORTEST_IN_A_REPLY
        };
        for secret in self
            .secrets
            .iter()
            .filter(|secret| secret.length >= shortest)
        {
            if let Cow::Owned(cleaned) = secret
                .pattern
                .replace_all(&body, NoExpand(secret.marker.as_bytes()))
            {
                body = cleaned;
            }
        }
        body
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.into(), false)).into_owned()
    }
}

//! Removes keys from whatever a provider sends back, before anything stores or shows it.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use regex::bytes::{NoExpand, Regex};
use repeval_core::names_a_secret;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::Exchange;
use crate::wire::stream::joined_fragments;

/// No variable's value is guessed to be a secret if it is shorter.
const SHORTEST_GUESSED: usize = 8;
/// Nor is a shorter one that is only a word, such as `postgres`, since answers have those too.
const SHORTEST_GUESSED_WORD: usize = 12;
/// Stored in place of the response.
pub const WITHHELD_EVENTS: &str = "[redacted: the events of this stream spelled out a secret]";

/// Knows one model's secrets, and puts the name of its variable in the place of each.
///
/// Clones share what they know, since a token may be renewed during a run.
#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Arc<RwLock<Vec<Secret>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum BodyKind {
    Reply,
    Error,
}

struct Secret {
    pattern: Regex,
    length: usize,
    marker: String,
}

impl Redactor {
    pub fn text(&self, text: &str) -> String {
        let redacted = self.bytes(text.into(), BodyKind::Reply);
        String::from_utf8_lossy(&redacted).into_owned()
    }

    pub(crate) fn bytes(&self, mut body: Vec<u8>, kind: BodyKind) -> Vec<u8> {
        for secret in self.secrets().iter() {
            if secret.length < kind.shortest_secret() {
                continue;
            }
            let marker = NoExpand(secret.marker.as_bytes());
            if let Cow::Owned(redacted) = secret.pattern.replace_all(&body, marker) {
                body = redacted;
            }
        }
        body
    }

    /// A stream may spell a secret out over several events, of which none holds it whole. Those
    /// events are then not kept, and the secret is taken out of the reply that they add up to.
    pub(crate) fn redact_across_events(&self, exchange: &mut Exchange) {
        if self.secrets().is_empty() {
            return;
        }
        let Some(response) = &mut exchange.response else {
            return;
        };
        let texts = joined_fragments(&String::from_utf8_lossy(response));
        if texts.iter().all(|text| self.text(text) == *text) {
            return;
        }
        *response = WITHHELD_EVENTS.into();
        let Ok(reply) = &mut exchange.reply else {
            return;
        };
        reply.text = self.text(&reply.text);
        for call in &mut reply.tool_calls {
            call.arguments = self.text(&call.arguments);
        }
        if let Some(echo) = &reply.echo {
            reply.echo = serde_json::from_str(&self.text(&echo.to_string())).ok();
        }
    }

    /// For a variable of which nobody has said whether it holds a secret.
    pub(crate) fn add_if_secret(&self, variable: &str, value: &SecretString) {
        let value = value.expose_secret();
        let url = Url::parse(value).ok();
        let password = url.as_ref().and_then(Url::password);
        let whole = Some(value).filter(|_| names_a_secret(variable));
        for guess in whole.into_iter().chain(password) {
            let is_word = guess.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            let shortest = if is_word {
                SHORTEST_GUESSED_WORD
            } else {
                SHORTEST_GUESSED
            };
            if guess.len() >= shortest {
                self.add(variable, &guess.into());
            }
        }
    }

    pub(crate) fn add(&self, variable: &str, value: &SecretString) {
        // A header's value may be `Bearer KEY`, and the key may be echoed alone.
        let value = value.expose_secret();
        let key = value.strip_prefix("Bearer ").unwrap_or(value);
        let Ok(pattern) = pattern_of(key) else {
            return;
        };
        let mut secrets = self.secrets.write().unwrap_or_else(PoisonError::into_inner);
        secrets.push(Secret {
            pattern,
            length: key.len(),
            marker: format!("[redacted {variable}]"),
        });
    }

    fn secrets(&self) -> RwLockReadGuard<'_, Vec<Secret>> {
        self.secrets.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl BodyKind {
    /// Local servers are given keys such as `x` or `none`. Cutting those out of a reply would alter
    /// the answer.
    fn shortest_secret(self) -> usize {
        match self {
            Self::Reply => 8,
            Self::Error => 4,
        }
    }
}

/// Matches the key however it is escaped, or only as it is if that pattern would be too large.
fn pattern_of(key: &str) -> Result<Regex, regex::Error> {
    let any_spelling: String = key.chars().map(spellings).collect();
    Regex::new(&any_spelling).or_else(|_| Regex::new(&regex::escape(key)))
}

/// A pattern for a character as it is, after backslashes, or as the escape of JSON or of a URL.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let literal = regex::escape(&character.to_string());
    let code = u32::from(character);
    format!(r"(?:\\*{literal}|(?i:\\+u{code:04x}|%{code:02x}))")
}

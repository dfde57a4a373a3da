//! The end of what a program prints beside its answers.

use repeval_core::text::ending;
use repeval_provider::Redactor;

/// What is stored for one call.
const STORED_CHARACTERS: usize = 4000;
/// Far more, so that a secret which this cut halves is gone after the other.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Log(Vec<u8>);

impl Log {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > 2 * KEPT_BYTES {
            self.0.drain(..self.0.len() - KEPT_BYTES);
        }
    }

    pub(super) fn add_if_empty(&mut self, bytes: &[u8]) {
        if self.0.is_empty() {
            self.add(bytes);
        }
    }

    /// `None` if nothing has been printed since the last time.
    pub(super) fn take(&mut self, redactor: &Redactor) -> Option<String> {
        let bytes = std::mem::take(&mut self.0);
        if bytes.trim_ascii().is_empty() {
            return None;
        }
        let text = redactor.text(&String::from_utf8_lossy(&bytes));
        Some(ending(text.trim_end(), STORED_CHARACTERS).into_owned())
    }
}

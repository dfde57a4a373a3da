//! SHA-256 over sequences of values.

use std::io::{self, BufRead, BufReader, Read};

use serde::Serialize;
use sha2::{Digest, Sha256};

/// Hashes parts so that moving a boundary between them changes the result.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn bytes(mut self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        self.0.update((part.len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn json(self, part: &impl Serialize) -> Self {
        self.bytes(crate::json::to_text(part))
    }

    pub fn finish(self) -> [u8; 32] {
        self.0.finalize().into()
    }

    pub fn hex(self) -> String {
        hex(&self.finish())
    }
}

/// The digest that `sha256sum` prints.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The same, of bytes that need not fit in memory.
pub fn sha256_of_stream(source: impl Read) -> io::Result<String> {
    let mut source = BufReader::with_capacity(1 << 18, source);
    let mut digest = Sha256::new();
    loop {
        let bytes = source.fill_buf()?;
        let length = bytes.len();
        if length == 0 {
            return Ok(hex(&digest.finalize()));
        }
        digest.update(bytes);
        source.consume(length);
    }
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        for nibble in [byte >> 4, byte & 0xf] {
            text.push(char::from(DIGITS[usize::from(nibble)]));
        }
    }
    text
}

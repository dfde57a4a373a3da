//! Images and PDFs. A request is stored with a mark for each, and gets the file's bytes only on its
//! way out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

const MARK: &str = "<base64 of the file ";
const SHA256_DIGITS: usize = 64;
/// Above what any provider is known to charge for an image of any size.
const MOST_TOKENS_OF_AN_IMAGE: u64 = 50_000;

word! {
    pub enum MediaType {
        #[strum(serialize = "image/png")] Png,
        #[strum(serialize = "image/jpeg")] Jpeg,
        #[strum(serialize = "image/webp")] Webp,
        #[strum(serialize = "image/gif")] Gif,
        #[strum(serialize = "application/pdf")] Pdf,
    }
}

impl MediaType {
    /// By the file's first bytes.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [_, _, _, _, _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::Webp),
            [b'G', b'I', b'F', b'8', ..] => Some(Self::Gif),
            [b'%', b'P', b'D', b'F', ..] => Some(Self::Pdf),
            _ => None,
        }
    }
}

/// A frozen file, known by its hash. Its name is never sent, since a name can give the answer away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub sha256: String,
    pub media_type: MediaType,
    pub bytes: u64,
}

impl Attachment {
    /// Stands where the file's base64 belongs.
    pub fn mark(&self) -> String {
        format!("{MARK}{}>", self.sha256)
    }

    /// With the mark in place of the data.
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.mark())
    }

    /// What the budget reserves for it. An image is charged by its area and a PDF by its pages, not
    /// by their bytes.
    pub fn most_tokens(&self) -> u64 {
        if self.media_type == MediaType::Pdf {
            self.bytes.max(MOST_TOKENS_OF_AN_IMAGE)
        } else {
            MOST_TOKENS_OF_AN_IMAGE
        }
    }

    /// Replaces each mark whose file `read` has, by its hash.
    pub fn fill_in<E>(
        text: String,
        read: impl Fn(&str) -> Result<Option<Vec<u8>>, E>,
    ) -> Result<String, E> {
        if !text.contains(MARK) {
            return Ok(text);
        }
        let mut pieces = text.split(MARK);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let Some((hash, after_hash)) = piece.split_at_checked(SHA256_DIGITS)
                && let Some(rest) = after_hash.strip_prefix('>')
                && let Some(bytes) = read(hash)?
            {
                STANDARD.encode_string(bytes, &mut filled);
                filled += rest;
            } else {
                // The user's own text only looks like a mark.
                filled += MARK;
                filled += piece;
            }
        }
        Ok(filled)
    }
}

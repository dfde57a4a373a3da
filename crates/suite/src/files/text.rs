//! A file's bytes as text, in the encodings that editors and spreadsheets save.

use encoding_rs::{UTF_8, WINDOWS_1252};

/// Why bytes are not text. Lines count from 1.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// UTF-16 without a byte-order mark looks like this too.
    #[error("line {line} has a NUL byte, or is not UTF-8 text; save the file as UTF-8")]
    NulByte { line: usize },
    #[error("line {line} is not UTF-8 text; save the file as UTF-8")]
    NotUtf8 { line: usize },
    #[error(
        "this is a database, not text; if it is a run, `repeval resume` goes on with it, and \
         `repeval report` reads it"
    )]
    Database,
    #[error("this is a workbook or an archive, not text; a workbook's name must end in .xlsx")]
    Archive,
}

/// UTF-8, or what a byte-order mark says.
pub fn decode_text(bytes: &[u8]) -> Result<String, DecodeError> {
    let (text, _encoding, is_malformed) = UTF_8.decode(bytes);
    let has_nul = text.contains('\0');
    if !is_malformed && !has_nul {
        return Ok(text.into_owned());
    }
    if bytes.starts_with(b"SQLite format 3\0") {
        return Err(DecodeError::Database);
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(DecodeError::Archive);
    }
    let first_bad = text.find([char::REPLACEMENT_CHARACTER, '\0']);
    let line = line_at(&text, first_bad.unwrap_or(text.len()));
    if has_nul {
        Err(DecodeError::NulByte { line })
    } else {
        Err(DecodeError::NotUtf8 { line })
    }
}

/// Like [`decode_text`], for data, which older programs save as Windows-1252.
pub(crate) fn decode_data(bytes: &[u8]) -> Result<String, DecodeError> {
    let decoded = decode_text(bytes);
    if decoded.is_err() && may_be_windows_1252(bytes) {
        let (text, ..) = WINDOWS_1252.decode(bytes);
        return Ok(text.into_owned());
    }
    decoded
}

/// Beside sound UTF-8, a stray byte is damage, and Windows-1252 would garble the rest.
fn may_be_windows_1252(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|byte| *byte == b'\n').count() + 1
}

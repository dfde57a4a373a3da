//! Inflates a body. None is asked for in gzip, but some proxies send it so, with or without saying.

use std::io::{ErrorKind, Read};

use flate2::read::MultiGzDecoder;

use super::MAX_BODY_BYTES;
use crate::{Fault, FaultKind};

const MAGIC_BYTES: [u8; 2] = [0x1f, 0x8b];

/// Leaves in `body` as much as could be inflated, up to one byte over the cap. A body that is not
/// gzip stays as it is.
pub(super) fn inflate(body: &mut Vec<u8>) -> Result<(), Fault> {
    if !body.starts_with(&MAGIC_BYTES) {
        return Ok(());
    }
    let compressed = std::mem::take(body);
    let mut inflated = MultiGzDecoder::new(compressed.as_slice()).take(MAX_BODY_BYTES as u64 + 1);
    let Err(error) = inflated.read_to_end(body) else {
        return Ok(());
    };
    let kind = match error.kind() {
        ErrorKind::UnexpectedEof => FaultKind::Transient,
        _ => FaultKind::Unusable,
    };
    let message = format!("the response is gzip that cannot be inflated: {error}");
    Err(Fault::new(kind, message))
}

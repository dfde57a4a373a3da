//! Tells from a file's first bytes whether it is a run, before SQLite can change anything.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::format;
use crate::error::InFile;
use crate::{Error, Result};

// The layout of SQLite's header.
const HEADER_BYTES: usize = 100;
const MAGIC: &[u8] = b"SQLite format 3\0";
const USER_VERSION_OFFSET: usize = 60;
const APPLICATION_ID_OFFSET: usize = 68;

pub(crate) struct Header {
    /// As of the last time that the log was folded in.
    pub(super) format: u32,
    pub(super) file_bytes: u64,
    /// Whether its mode lets nobody write.
    pub(super) is_write_protected: bool,
}

impl Header {
    /// The run must not be open in this process: closing a file drops all of our locks on it.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let not_a_run = || Error::NotARun(path.to_owned());
        let metadata = path.metadata().in_file(path)?;
        if !metadata.is_file() {
            return Err(not_a_run());
        }

        let mut bytes = [0; HEADER_BYTES];
        let mut file = File::open(path).in_file(path)?;
        file.read_exact(&mut bytes).map_err(|_| not_a_run())?;
        let application = number_at(&bytes, APPLICATION_ID_OFFSET);
        if !bytes.starts_with(MAGIC) || application != format::APPLICATION_ID {
            return Err(not_a_run());
        }

        let format = number_at(&bytes, USER_VERSION_OFFSET);
        format::check(path, format)?;
        Ok(Self {
            format,
            file_bytes: metadata.len(),
            is_write_protected: metadata.permissions().readonly(),
        })
    }
}

fn number_at(header: &[u8; HEADER_BYTES], offset: usize) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|byte| header[offset + byte]))
}

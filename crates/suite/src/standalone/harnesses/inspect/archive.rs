//! An `.eval` file, which is a zip archive with a part for each sample. Nothing is unpacked to disk.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use super::{Header, Sample};
use crate::files::MIB;
use crate::standalone::harnesses::log_json::{self, EntrySink};
use crate::standalone::imports::BadRecord;

/// Of what is unpacked. The size on disk says little about that.
const MAX_PART_MIB: u64 = 256;
const MAX_TOTAL_GIB: u64 = 16;

/// A run that never ended has only the second.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

pub(super) struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// In the order of their epochs.
    samples: Vec<SamplePart>,
}

struct SamplePart {
    index: usize,
    name: String,
    epoch: u64,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("this is not a whole log of Inspect ({0}); copy it again")]
    Damaged(#[from] ZipError),
    #[error("this archive has no header.json, so it is no log of Inspect")]
    NoHeader,
    #[error("the log's header cannot be read: {0}")]
    BadHeader(serde_json::Error),
    #[error("the part {0} is not a sample in any form that repeval knows")]
    UnknownPart(String),
    #[error("the samples unpack to over {MAX_TOTAL_GIB} GiB; split the run into smaller logs")]
    TooLarge,
    #[error("the part {0} unpacks to over {MAX_PART_MIB} MiB, which is the limit")]
    PartTooLarge(String),
    #[error("the part {name} is damaged ({reason}); copy the log again")]
    DamagedPart { name: String, reason: io::Error },
}

impl Archive {
    /// Where a sample was logged again under its name, the last holds, as it does for Inspect.
    pub(super) fn open(path: &Path) -> Result<Self, ArchiveError> {
        let file = File::open(path).map_err(ZipError::Io)?;
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        let mut samples = Vec::new();
        let mut total_bytes = 0_u64;
        for index in 0..zip.len() {
            let size = zip.by_index_raw(index)?.size();
            let name = zip.name_for_index(index).transpose()?.unwrap_or_default();
            if !name.starts_with("samples/") || !name.ends_with(".json") {
                continue;
            }
            let name = name.into_owned();
            let Some(epoch) = epoch_of(&name) else {
                return Err(ArchiveError::UnknownPart(name));
            };
            total_bytes = total_bytes.saturating_add(size);
            samples.push(SamplePart { index, name, epoch });
        }
        if total_bytes > MAX_TOTAL_GIB * 1024 * MIB as u64 {
            return Err(ArchiveError::TooLarge);
        }
        samples.sort_by_key(|sample| sample.epoch);
        Ok(Self { zip, samples })
    }

    pub(super) fn header(&mut self) -> Result<Header, ArchiveError> {
        let find = |name| Some((self.zip.index_for_name(name)?, name));
        let found = HEADERS.into_iter().find_map(find);
        let (index, name) = found.ok_or(ArchiveError::NoHeader)?;
        let text = unpack(&mut self.zip, index, name)?;
        log_json::parse(&text).map_err(ArchiveError::BadHeader)
    }

    pub(super) fn each_sample(&mut self, sink: &mut EntrySink<'_, Sample>) {
        for (number, part) in (1..).zip(&self.samples) {
            let sample = match unpack(&mut self.zip, part.index, &part.name) {
                Ok(text) => log_json::entry(number, &text, &part.name),
                Err(error) => Err(BadRecord {
                    number,
                    reason: error.to_string(),
                }),
            };
            if sink(sample).is_break() {
                return;
            }
        }
    }
}

fn epoch_of(name: &str) -> Option<u64> {
    let (_id, epoch) = name.strip_suffix(".json")?.rsplit_once("_epoch_")?;
    epoch.parse().ok()
}

fn unpack(
    zip: &mut ZipArchive<BufReader<File>>,
    index: usize,
    name: &str,
) -> Result<String, ArchiveError> {
    let part = zip.by_index(index)?;
    let stated = part.size();
    if stated > MAX_PART_MIB * MIB as u64 {
        return Err(ArchiveError::PartTooLarge(name.to_owned()));
    }

    // The limits were held against the stated size, so the part may not go beyond it.
    let mut text = String::new();
    let reason = match part.take(stated + 1).read_to_string(&mut text) {
        Ok(size) if size as u64 == stated => return Ok(text),
        Ok(_) => io::Error::other("its size is not the stated one"),
        Err(reason) => reason,
    };
    let name = name.to_owned();
    Err(ArchiveError::DamagedPart { name, reason })
}

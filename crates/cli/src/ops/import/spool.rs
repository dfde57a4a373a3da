//! Keeps records in a temporary file, and gives them back id by id. In memory, each takes 32 bytes.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use repeval_core::{Hasher, Message};
use repeval_suite::RecordedTask;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::findings::Origin;
use super::reply::RecordedReply;

/// The part of a record that is about its task. A task's are all read before any of its replies.
#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    pub(super) origin: Origin,
    pub(super) id: String,
    pub(super) family: Option<String>,
    /// `None` in the file of tasks.
    pub(super) cell: Option<usize>,
    pub(super) repeat: Option<String>,
    pub(super) messages: Vec<Message>,
    pub(super) task: RecordedTask,
}

/// Where one record lies: its heading, and right after that its reply.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    id_hash: [u8; 16],
    start: u64,
    heading_bytes: u32,
    reply_bytes: u32,
}

pub(super) struct SpoolWriter {
    file: BufWriter<File>,
    entries: Vec<Entry>,
    length: u64,
}

/// The entries of each id, in the order in which the ids first came.
pub(super) struct Groups {
    entries: Vec<Entry>,
    /// Where each group starts in `entries`.
    starts: Vec<usize>,
}

pub(super) struct Spool {
    file: BufReader<File>,
    entries: Vec<Entry>,
    position: u64,
    bytes: Vec<u8>,
}

impl SpoolWriter {
    /// The usual folder for temporary files may be in memory, so it lies beside the run.
    pub(super) fn beside(run: &Path) -> io::Result<Self> {
        let folder = Path::new(".").join(run.with_file_name(""));
        Ok(Self {
            file: BufWriter::new(tempfile::tempfile_in(folder)?),
            entries: Vec::new(),
            length: 0,
        })
    }

    pub(super) fn add(
        &mut self,
        heading: &Heading,
        reply: Option<&RecordedReply>,
    ) -> io::Result<()> {
        let hash = Hasher::default().bytes(&heading.id).finish();
        let entry = Entry {
            id_hash: std::array::from_fn(|index| hash[index]),
            start: self.length,
            heading_bytes: self.write(heading)?,
            reply_bytes: self.write(&reply)?,
        };
        self.entries.push(entry);
        Ok(())
    }

    fn write(&mut self, part: &impl Serialize) -> io::Result<u32> {
        let bytes = serde_json::to_vec(part)?;
        self.file.write_all(&bytes)?;
        self.length += bytes.len() as u64;
        bytes.len().try_into().map_err(io::Error::other)
    }

    pub(super) fn finish(self) -> io::Result<Spool> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(Spool {
            file: BufReader::new(file),
            entries: self.entries,
            position: 0,
            bytes: Vec::new(),
        })
    }
}

impl Groups {
    fn of(mut entries: Vec<Entry>) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.id_hash, entry.start));
        let is_first = |&at: &usize| at == 0 || entries[at - 1].id_hash != entries[at].id_hash;
        let mut starts: Vec<usize> = (0..entries.len()).filter(is_first).collect();
        starts.sort_unstable_by_key(|at| entries[*at].start);
        Self { entries, starts }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[Entry]> {
        self.starts.iter().filter_map(|&start| {
            let mut groups = self.entries[start..].chunk_by(|a, b| a.id_hash == b.id_hash);
            groups.next()
        })
    }
}

impl Spool {
    pub(super) fn take_groups(&mut self) -> Groups {
        Groups::of(std::mem::take(&mut self.entries))
    }

    pub(super) fn heading(&mut self, entry: Entry) -> io::Result<Heading> {
        self.read(entry.start, entry.heading_bytes)
    }

    pub(super) fn reply(&mut self, entry: Entry) -> io::Result<RecordedReply> {
        let start = entry.start + u64::from(entry.heading_bytes);
        self.read(start, entry.reply_bytes)
    }

    fn read<T: DeserializeOwned>(&mut self, start: u64, length: u32) -> io::Result<T> {
        // A step that stays within the buffer costs no call to the system.
        self.file
            .seek_relative(start as i64 - self.position as i64)?;
        self.bytes.resize(length as usize, 0);
        self.file.read_exact(&mut self.bytes)?;
        self.position = start + u64::from(length);
        Ok(serde_json::from_slice(&self.bytes)?)
    }
}

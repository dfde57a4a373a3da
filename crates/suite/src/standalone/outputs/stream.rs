//! Reads a file or stdin line by line, however large it is.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::{OutputLine, OutputsError};
use crate::files::MIB;
use crate::files::text::decode_data;

/// As large as a response that `run` would accept. The rest of a longer line is passed over.
pub(crate) const MAX_LINE_BYTES: usize = 32 * MIB;
const BUFFER_BYTES: usize = 256 * 1024;

/// Each line keeps its line break.
pub(crate) struct LineStream {
    /// What messages call the file.
    name: String,
    reader: BufReader<DecodeReaderBytes<Box<dyn Read>, Vec<u8>>>,
    lines_read: u64,
}

impl LineStream {
    /// `-` is stdin.
    pub(crate) fn open(path: &Path) -> Result<Self, OutputsError> {
        if path == "-" {
            return Ok(Self::new("stdin".to_owned(), Box::new(io::stdin())));
        }
        let file = File::open(path).map_err(|reason| OutputsError::CannotOpen {
            path: path.to_owned(),
            reason,
        })?;
        Ok(Self::new(path.display().to_string(), Box::new(file)))
    }

    fn new(name: String, source: Box<dyn Read>) -> Self {
        // UTF-16 is known by its byte-order mark and converted. Other bytes pass as they are.
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source);
        Self {
            name,
            reader: BufReader::with_capacity(BUFFER_BYTES, decoded),
            lines_read: 0,
        }
    }

    /// What is left of the file, for a reader to which lines mean nothing.
    pub(crate) fn bytes(&mut self) -> &mut impl BufRead {
        &mut self.reader
    }

    /// `None` at the end.
    fn read_line(&mut self) -> Result<Option<OutputLine>, OutputsError> {
        self.lines_read += 1;
        let number = self.lines_read;
        let bytes = self
            .read_bytes()
            .map_err(|reason| OutputsError::CannotRead {
                file: self.name.clone(),
                line: number,
                reason,
            })?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let text = String::from_utf8(bytes)
            .or_else(|error| decode_data(error.as_bytes()))
            .map_err(|_| OutputsError::NotText {
                file: self.name.clone(),
                line: number,
            })?;
        Ok(Some(OutputLine { number, text }))
    }

    fn read_bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        let mut limited = self.reader.by_ref().take(MAX_LINE_BYTES as u64);
        limited.read_until(b'\n', &mut line)?;
        let is_cut_short = line.len() == MAX_LINE_BYTES && !line.ends_with(b"\n");
        if is_cut_short {
            self.reader.skip_until(b'\n')?;
        }
        Ok(line)
    }
}

impl Iterator for LineStream {
    type Item = Result<OutputLine, OutputsError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_line().transpose()
    }
}

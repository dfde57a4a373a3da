//! Data goes to stdout or a file, and messages to stderr. No text from outside reaches a terminal as control codes.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use repeval_core::text::printable;

use crate::exit::Failure;

pub(crate) fn say(message: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

pub(crate) fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

pub(crate) fn error(message: impl Display) {
    say(format_args!("error: {message}"));
}

pub(crate) fn print(text: &str) -> Result<(), Failure> {
    write_to(None, |output| Ok(output.write_all(text.as_bytes())?))
}

/// Prints a result whose exit code matters more than whether anyone reads it to the end.
pub(crate) fn print_verdict(text: &str) -> Result<(), Failure> {
    write_verdict(None, text)
}

pub(crate) fn write_verdict(path: Option<&Path>, text: &str) -> Result<(), Failure> {
    write_to(path, |output| Ok(output.write_all(text.as_bytes())?)).or_else(|failure| {
        if matches!(failure, Failure::ClosedPipe) {
            Ok(())
        } else {
            Err(failure)
        }
    })
}

/// A file appears whole or not at all, and never in place of a run.
pub(crate) fn write_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let finish = |output: &mut (dyn Write + Send)| {
        let mut buffered = BufWriter::with_capacity(64 << 10, output);
        write(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    let Some(path) = path.filter(|path| *path != "-") else {
        return if io::stdout().is_terminal() {
            finish(&mut Terminal)
        } else {
            finish(&mut io::stdout())
        };
    };
    let cannot = |error: io::Error| format!("cannot write {}: {error}", path.display());
    if path.exists() && !path.is_file() {
        return finish(&mut std::fs::File::create(path).map_err(cannot)?);
    }
    if repeval_storage::RunFile::is_one(path) {
        return Err(format!(
            "{} is a run file, which is never overwritten; choose another name",
            path.display()
        )
        .into());
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut draft = builder
        .tempfile_in(Path::new(".").join(path.with_file_name("")))
        .map_err(|error| cannot(error.kind().into()))?;
    finish(&mut draft)?;
    draft.persist(&path).map_err(|error| cannot(error.error))?;
    Ok(())
}

struct Terminal;

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for chunk in bytes.utf8_chunks() {
            io::stdout().write_all(printable(chunk.valid()).as_bytes())?;
            // Part of a character that continues in the next write.
            io::stdout().write_all(chunk.invalid())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// A path as it must be typed in a shell.
pub(crate) fn path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

/// A word as it must be typed in a shell.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./:=@+,".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

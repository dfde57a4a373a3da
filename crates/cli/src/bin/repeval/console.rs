//! Data goes to stdout, and messages to stderr. No text reaches a terminal as control codes.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use repeval::Error;
use repeval::output::{self, Writer};
use repeval_core::text::printable;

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

pub(crate) fn print(text: &str) -> Result<(), Error> {
    output::write_text(None, &mut stdout(), text)
}

/// Prints a result whose exit code matters more than whether anyone reads it to the end.
pub(crate) fn print_verdict(text: &str) -> Result<(), Error> {
    output::write_verdict(None, &mut stdout(), text)
}

pub(crate) fn stdout() -> Box<Writer<'static>> {
    if stdout_is_terminal() {
        Box::new(Terminal)
    } else {
        Box::new(io::stdout())
    }
}

pub(crate) fn stdout_is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Stdout, with control codes made harmless.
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

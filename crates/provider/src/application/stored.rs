//! Reads again what an application returned, from the response that a run holds.

use repeval_core::{Application, Entry, Reply};

use super::service::read_response;
use super::{AnswerLine, read_returned};
use crate::{Fault, FaultKind};

/// `trial` is the id of the one that was asked about.
pub(crate) fn read_stored(
    application: &Application,
    trial: &str,
    status: u16,
    response: &str,
) -> Result<Reply, Fault> {
    let pointers = &application.reply;
    let read_line = || match AnswerLine::read(response, trial) {
        AnswerLine::Answer(reply) => *reply,
        AnswerLine::Stray => Err(Fault::new(FaultKind::TargetFailed, "the line is no answer")),
    };
    match application.entry {
        Entry::Http(_) => read_response(status, response, pointers),
        Entry::Python { .. } => read_returned(&read_line()?.text, pointers),
        Entry::Command { keep_alive, .. } if keep_alive => read_line(),
        Entry::Command { .. } => read_returned(response, pointers),
    }
}

//! Makes a reply's final output ready to be handed to a tool.

use repeval_core::{Cause, Gate, OutputMode, Reply};

use super::{Rejection, summarize};
use crate::extract::extract_for;
use crate::{Contract, Scorer};

/// A final output on its way to the gate.
#[derive(Clone)]
pub struct Deliverable {
    pub(super) text: String,
    /// Set if the output broke its contract, and so must be stopped.
    pub(super) rejection: Option<Rejection>,
}

impl Scorer {
    /// The output as a product would hand it on: valid JSON, in no wrapper but a tolerated one.
    pub fn deliverable(&self, contract: &Contract, reply: &Reply, mode: OutputMode) -> Deliverable {
        let answer = reply.answer(mode);
        let extraction = extract_for(contract, answer);
        let mut faults = extraction.findings;
        faults.retain(|fault| !self.is_tolerated_wrapper(fault.cause));
        let output = match extraction.output {
            Some(output) if faults.is_empty() => output,
            _ => {
                return Deliverable {
                    text: answer.to_owned(),
                    rejection: Some(Rejection::new(Gate::Unparsable, summarize(&faults))),
                };
            }
        };

        let violations = contract.findings(&output.value);
        let rejection = if !violations.is_empty() {
            Some(Rejection::new(Gate::Invalid, summarize(&violations)))
        } else if reply.malformed {
            let reason = "the provider reported that the output was malformed";
            Some(Rejection::new(Gate::Invalid, reason))
        } else {
            None
        };
        Deliverable {
            text: output.text.into_owned(),
            rejection,
        }
    }

    fn is_tolerated_wrapper(&self, cause: Cause) -> bool {
        cause.is_wrapper() && self.verifier.tolerate.contains(&cause)
    }
}

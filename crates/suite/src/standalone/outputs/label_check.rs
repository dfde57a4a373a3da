//! Holds the labels that outputs come with against their schema, as a suite's are.

use repeval_core::{Family, Task};
use repeval_scorer::Contract;

use crate::lint::{LabelLint, SoundLabels};
use crate::problems::{Log, Place};
use crate::records::respell;
use crate::{Problem, Problems};

/// Gathers the problems with the labels of one file.
pub struct LabelCheck<'a> {
    file: Place,
    contract: &'a Contract,
    sound: SoundLabels,
    log: Log,
}

impl<'a> LabelCheck<'a> {
    pub fn new(file: &str, contract: &'a Contract) -> Self {
        Self {
            file: Place::file(file),
            contract,
            sound: SoundLabels::default(),
            log: Log::default(),
        }
    }

    /// Checks the labels of `task`, and respells those that the schema cannot take as they stand.
    pub fn add(&mut self, line: u64, task: &mut Task) {
        // Without a verifier, `expect` is all that there is to check.
        if task.labels.expect.is_none() {
            return;
        }
        let place = self.file.at(line as usize);
        if let Err(error) = respell(&mut task.labels, &[self.contract.shape()]) {
            self.log.error(&place, error);
        }
        let lint = LabelLint {
            family: &Family::default(),
            contracts: &[self.contract],
            verifier: None,
            place: &place,
            log: &self.log,
        };
        self.sound.check_unless_known(&lint, task);
    }

    /// Returns the warnings.
    pub fn finish(self) -> Result<Vec<Problem>, Problems> {
        self.log.into_warnings()
    }
}

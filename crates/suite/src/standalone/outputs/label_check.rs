//! Holds the labels that outputs come with against their schema, as a suite's are.

use repeval_core::text::choose_from;
use repeval_core::{Decision, Family, Task};
use repeval_scorer::Contract;
use serde_json::{Map, Value};

use crate::lint::{LabelLint, SoundLabels};
use crate::problems::{Log, Place};
use crate::records::respell;
use crate::tasks::labels::EMPTY_EXPECT;
use crate::{Problem, Problems};

/// Gathers the problems with the labels of one file.
pub struct LabelCheck<'a> {
    file: Place,
    contract: &'a Contract,
    decisions: &'a [Decision],
    sound: SoundLabels,
    log: Log,
}

impl<'a> LabelCheck<'a> {
    pub fn new(file: &str, contract: &'a Contract, decisions: &'a [Decision]) -> Self {
        Self {
            file: Place::file(file),
            contract,
            decisions,
            sound: SoundLabels::default(),
            log: Log::default(),
        }
    }

    /// Checks the labels of `task`. It respells those that the schema cannot take as they stand,
    /// and drops those that cannot be judged.
    pub fn add(&mut self, line: u64, task: &mut Task) {
        let place = self.file.at(line as usize);
        self.drop_undeclared_decision(task, &place);
        let expect = task.labels.expect.as_ref();
        if expect.and_then(Value::as_object).is_some_and(Map::is_empty) {
            self.log.warn(&place, EMPTY_EXPECT);
            task.labels.expect = None;
        }
        if task.labels.expect.is_none() {
            return;
        }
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

    /// For a record that seems to have its labels under `key`, which is not read.
    pub fn pass_over(&self, line: u64, key: &str) {
        let message = format!("`{key}` is not read; give the labels of an output under `expect`");
        self.log.warn(&self.file.at(line as usize), message);
    }

    fn drop_undeclared_decision(&self, task: &mut Task, place: &Place) {
        let names = self.decisions.iter().map(|branch| branch.name.as_str());
        let is_undeclared = |decision: &mut String| !names.clone().any(|name| name == decision);
        let Some(decision) = task.labels.decision.take_if(is_undeclared) else {
            return;
        };
        let hint = if self.decisions.is_empty() {
            "pass a --verifier that declares it".to_owned()
        } else {
            choose_from(&decision, names)
        };
        let message = format!(
            "the decision `{decision}` is not among the verifier's [[decisions]], so it is not \
             judged: {hint}"
        );
        self.log
            .warn_of("undeclared decisions", &decision, place, message);
    }

    /// Returns the warnings.
    pub fn finish(self) -> Result<Vec<Problem>, Problems> {
        self.log.into_warnings()
    }
}

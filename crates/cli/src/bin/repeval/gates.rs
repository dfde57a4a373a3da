//! `--gate`: thresholds that decide the exit code.

use repeval_core::Experiment;
use repeval_report::{Gate, GateResult, Report};
use repeval_storage::RunFile;

use crate::console;
use crate::exit::{CommandResult, Exit, Failure};

#[derive(clap::Args)]
pub(crate) struct Gates {
    /// Exit with 1 unless every row meets this: 'success>=0.9', 'structure.low>=0.8' or 'success.each_task>=0.8'.
    /// 'condition=schema:success>=0.9' gates only those rows; so does model=M. May be repeated
    #[arg(long = "gate", value_name = "GATE", value_parser = on_rates)]
    gates: Vec<Gate>,
}

fn on_rates(text: &str) -> Result<Gate, String> {
    Some(text.parse::<Gate>()?)
        .filter(|gate| !gate.is_difference)
        .ok_or_else(|| "a gate on a difference belongs to `compare`".to_owned())
}

pub(crate) fn on_differences(text: &str) -> Result<Gate, String> {
    Some(text.parse::<Gate>()?)
        .filter(|gate| gate.is_difference)
        .ok_or_else(|| "gate on the difference, as in success.diff.high>=0".to_owned())
}

impl Gates {
    /// So that a misspelled name is found before anything is paid for.
    pub(crate) fn check_fit(&self, experiment: &Experiment) -> Result<(), Failure> {
        Ok(self
            .gates
            .iter()
            .try_for_each(|gate| gate.check_fit(experiment))?)
    }

    pub(crate) fn check(&self, report: &Report, run: &RunFile) -> CommandResult {
        Ok(announce(
            self.gates
                .iter()
                .map(|gate| report.check(gate, run))
                .collect::<Result<_, _>>()?,
        ))
    }
}

pub(crate) fn announce(results: Vec<GateResult>) -> Exit {
    for GateResult { gate, failures } in &results {
        match failures.is_empty() {
            true => console::say(format!("Gate {gate} holds.")),
            false => console::say(format!("Gate {gate} fails:\n  {}", failures.join("\n  "))),
        }
    }
    if results.iter().all(|result| result.failures.is_empty()) {
        Exit::Done
    } else {
        Exit::Failed
    }
}

//! The command for a new run, where a setting that is frozen is why the calls stopped.

use repeval::calls::EarlyStop;
use repeval::shell;
use repeval_core::{Model, Sampling};
use repeval_provider::FaultKind;
use repeval_runner::Stopped;

const CAP_FACTOR: u32 = 4;

/// The `arguments` that this program was given, with the flag that mends the stop.
///
/// `None` in a run of several models, since a flag would change them all.
pub(crate) fn new_run(stop: &EarlyStop, arguments: &[String]) -> Option<String> {
    let ([reason], [model]) = (stop.reasons.as_slice(), stop.workload.models.as_slice()) else {
        return None;
    };
    if arguments.first()? != "run" {
        return None;
    }
    let (flag, value) = match reason {
        Stopped::CutOff { .. } => ("--max-output-tokens", higher_cap(model).to_string()),
        Stopped::Refused { fault, .. }
            if fault.kind == FaultKind::TemperatureRefused && model.temperature.is_some() =>
        {
            ("--temperature", "omit".to_owned())
        }
        _ => return None,
    };
    // The file that `--out` names exists by now.
    let kept = without_flags(arguments, &[flag, "--out"]);
    Some(format!("repeval {} {flag} {value}", kept.join(" ")))
}

pub(super) fn higher_cap(model: &Model) -> u32 {
    let cap = model.max_output_tokens.saturating_mul(CAP_FACTOR);
    cap.clamp(Sampling::ROOMY_CAP, Sampling::HIGHEST_CAP)
}

/// Quoted for a shell. Each of `flags` takes one value.
fn without_flags(arguments: &[String], flags: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let name = argument.split('=').next().unwrap_or_default();
        if !flags.contains(&name) {
            kept.push(shell::quote(argument));
        } else if name == argument.as_str() {
            arguments.next();
        }
    }
    kept
}

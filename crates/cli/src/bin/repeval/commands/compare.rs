//! `repeval compare`: its flags.

use repeval::ops::{self, CompareOptions};
use repeval_report::{CompareGates, Gate, Gates, parse_margin};

use crate::browser::OpenFlag;
use crate::exit::CommandResult;
use crate::flags::BadValue;
use crate::sides::SideFlags;
use crate::{console, live, results};

/// Say whether a run, model or condition is better or worse than another, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval compare latest:condition=prompt latest:condition=schema\n  \
    repeval compare baseline.db latest --no-worse 0.05")]
pub(super) struct Flags {
    #[command(flatten)]
    sides: SideFlags,
    #[command(flatten)]
    open: OpenFlag,
    #[command(flatten)]
    gates: GateFlags,
}

#[derive(clap::Args)]
#[group(id = "gates on a difference")]
#[command(next_help_heading = "Gates")]
struct GateFlags {
    /// Exit with 0 if a loss beyond this is ruled out, 1 if a loss is shown, and 5 if the data
    /// cannot tell. 0.05 is five points
    #[arg(long, value_name = "MARGIN", value_parser = parse_margin, allow_negative_numbers = true)]
    no_worse: Option<f64>,
    /// Exit with 1 unless every difference meets this: 'field[/total].diff.low>=-0.05',
    /// 'errors.diff<=0.01' or 'cost_usd.diff<=1'. May be repeated
    #[arg(long = "gate", value_name = "GATE", value_parser = gate_on_difference)]
    gates: Vec<Gate>,
    /// Judge the shared tasks, though the new side lacks some of the base's tasks or cells
    #[arg(long)]
    allow_missing: bool,
    /// Judge only the trials that got a reply, though the others could hide a loss
    #[arg(long)]
    allow_errors: bool,
    /// Let replies that --reuse took from an earlier run count as evidence
    #[arg(long)]
    allow_reused: bool,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let mut options = CompareOptions::from(flags.sides);
    let gates = flags.gates.into();
    let results = flags.open.around(options.output.take(), |output| {
        options.output = output;
        ops::compare(&options, &gates, &mut console::stdout(), &live::events())
    })?;
    Ok(results::gates(&results))
}

impl From<GateFlags> for CompareGates {
    fn from(flags: GateFlags) -> Self {
        Self {
            gates: Gates {
                all: flags.gates,
                allow_errors: flags.allow_errors,
            },
            no_worse: flags.no_worse,
            allow_missing: flags.allow_missing,
            allow_reused: flags.allow_reused,
        }
    }
}

fn gate_on_difference(text: &str) -> Result<Gate, BadValue> {
    let gate: Gate = text.parse()?;
    if !gate.is_difference {
        return Err("gate on the difference, as in success.diff.low>=-0.05".into());
    }
    Ok(gate)
}

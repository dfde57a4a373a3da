//! `repeval merge`: its flags.

use std::path::PathBuf;

use repeval::ops::{self, MergeOptions};

use crate::exit::CommandResult;
use crate::flags::GateFlags;
use crate::wording::GoOn;
use crate::{live, results};

/// Join the shards of one experiment into a new run
///
/// The shards are left as they are.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval merge shards/*.db --out whole.db")]
pub(super) struct Flags {
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<String>,
    /// The run file to create [default: runs/SUITE-DATE-TIME.db]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Merge though shards are missing. Their trials are left pending, for `resume`
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    gates: GateFlags,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = MergeOptions {
        shards: flags.shards,
        out: flags.out,
        allow_missing: flags.allow_missing,
        gates: flags.gates.into(),
    };
    let attendance = live::attend(GoOn::SameCommand).clearing_up();
    let report = ops::merge(options, &attendance.events)?;
    results::closing_report(&report)
}

//! `repeval run`: its flags.

use std::path::PathBuf;

use repeval::ops::{self, RunOptions};
use repeval_core::Shard;

use crate::exit::{CommandResult, Exit};
use crate::flags::{LaunchFlags, SubsetFlags, SuiteFlags};
use crate::live::{self, Attendance};
use crate::wording::GoOn;
use crate::{console, results};

/// Make a suite's calls, store and score every reply, and report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    repeval run suites/starter --model openai/gpt-4.1-mini --repeats 5")]
pub(super) struct Flags {
    #[command(flatten)]
    suite: SuiteFlags,
    /// The run file to create [default: runs/SUITE-DATE-TIME.db]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Take over each trial that got its reply in this run and sends the same here. May be repeated
    #[arg(long, value_name = "RUN")]
    reuse: Vec<String>,
    /// Run only share I of N, counted from 1, with that share of the budget and the rate limits.
    /// `merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    subset: SubsetFlags,
}

pub(super) async fn execute(flags: Flags) -> CommandResult {
    let options = RunOptions {
        suite: flags.suite.narrowed_by(flags.subset),
        out: flags.out,
        reuse: flags.reuse,
        shard: flags.shard,
        launch: flags.launch.into(),
    };
    let go_on = GoOn::Resume {
        trust: options.launch.trust.clone(),
        retry_errors: false,
    };
    let Attendance { events, interrupt } = live::attend(go_on.clone()).clearing_up();
    let Some(summary) = ops::run(options, &events, &interrupt).await? else {
        console::print_verdict("Nothing to run: none of the chosen tasks failed there.\n")?;
        return Ok(Exit::Done);
    };
    results::run_summary(summary, &go_on)
}

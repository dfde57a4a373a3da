//! The command line. Each command's module has its flags, and prints its result.
//!
//! The doc comments on flags are the text of `--help`.

mod check;
mod compare;
mod completions;
mod export;
mod history;
mod import;
mod init;
mod judge;
mod list;
mod merge;
mod overview;
mod plan;
mod probe;
mod report;
mod rescore;
mod resume;
mod review;
mod review_draft;
mod run;
mod schema;
mod show;
mod unpack;
mod validate;
mod verify;

use clap::{CommandFactory, FromArgMatches};

use crate::exit::CommandResult;

/// Measures whether a model, or your own application, gives the output that you asked for, and why
/// not when it fails.
#[derive(clap::Parser)]
#[command(name = "repeval", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Init(init::Flags),
    Validate(validate::Flags),
    Run(run::Flags),
    Resume(resume::Flags),
    Import(import::Flags),
    Rescore(rescore::Flags),
    Report(report::Flags),
    Export(export::Flags),
    Compare(compare::Flags),
    Plan(plan::Flags),
    History(history::Flags),
    List(list::Flags),
    Show(show::Flags),
    Check(check::Flags),
    Schema(schema::Flags),
    Probe(probe::Flags),
    Judge(judge::Flags),
    Review(review::Flags),
    Merge(merge::Flags),
    Verify(verify::Flags),
    Unpack(unpack::Flags),
    Completions(completions::Flags),
}

impl Cli {
    /// It exits where they are wrong, or ask for help.
    pub(crate) fn from_arguments() -> Self {
        let matches = overview::with_overview(Self::command()).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub(crate) async fn execute(self) -> CommandResult {
        match self.command {
            Command::Init(flags) => init::execute(flags).await,
            Command::Validate(flags) => validate::execute(flags).await,
            Command::Run(flags) => run::execute(flags).await,
            Command::Resume(flags) => resume::execute(flags).await,
            Command::Import(flags) => import::execute(flags),
            Command::Rescore(flags) => rescore::execute(flags),
            Command::Report(flags) => report::execute(flags),
            Command::Export(flags) => export::execute(flags),
            Command::Compare(flags) => compare::execute(flags),
            Command::Plan(flags) => plan::execute(flags),
            Command::History(flags) => history::execute(flags),
            Command::List(flags) => list::execute(flags),
            Command::Show(flags) => show::execute(flags),
            Command::Check(flags) => check::execute(flags),
            Command::Schema(flags) => schema::execute(flags),
            Command::Probe(flags) => probe::execute(flags).await,
            Command::Judge(flags) => judge::execute(flags).await,
            Command::Review(flags) => review::execute(flags),
            Command::Merge(flags) => merge::execute(flags),
            Command::Verify(flags) => verify::execute(flags),
            Command::Unpack(flags) => unpack::execute(flags),
            Command::Completions(flags) => completions::execute(flags),
        }
    }
}

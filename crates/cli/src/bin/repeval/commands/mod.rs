//! One module a command, with its flags.

pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod export;
pub(crate) mod init;
pub(crate) mod judge;
pub(crate) mod list;
pub(crate) mod merge;
pub(crate) mod probe;
pub(crate) mod report;
pub(crate) mod rescore;
pub(crate) mod resume;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod show;
pub(crate) mod validate;

use crate::args::Command;
use crate::exit::CommandResult;

pub(crate) async fn dispatch(command: Command) -> CommandResult {
    match command {
        Command::Init(flags) => init::execute(&flags),
        Command::Validate(flags) => validate::execute(&flags).await,
        Command::Run(flags) => run::execute(&flags).await,
        Command::Resume(flags) => resume::execute(&flags).await,
        Command::Rescore(flags) => rescore::execute(&flags),
        Command::Report(flags) => report::execute(&flags),
        Command::Export(flags) => export::execute(&flags),
        Command::Compare(flags) => compare::execute(&flags),
        Command::List(flags) => list::execute(&flags),
        Command::Show(flags) => show::execute(&flags),
        Command::Check(flags) => check::execute(&flags),
        Command::Schema(flags) => schema::execute(&flags),
        Command::Judge(flags) => judge::execute(&flags).await,
        Command::Review(flags) => review::execute(&flags),
        Command::Merge(flags) => merge::execute(&flags),
        Command::Completions(flags) => completions::execute(&flags),
        Command::Probe(flags) => probe::execute(&flags).await,
    }
}

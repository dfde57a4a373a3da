//! Why a command could not do its work. Each area words its own errors, beside its rules.

use std::fmt::Display;
use std::io;

use crate::calls::{ConnectError, EnvFileError, LimitsError};
use crate::ops;
use crate::output::OutputError;
use crate::runs::{ClaimError, LocateError};
use crate::scorings::UndeclaredDecision;
use crate::suite::{CapabilitiesError, UnpackError, UnrelatedRun};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    // From the other crates.
    #[error(transparent)]
    Suite(#[from] repeval_suite::Problems),
    #[error(transparent)]
    Subset(#[from] repeval_suite::SubsetError),
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),
    #[error(transparent)]
    Runner(#[from] repeval_runner::Error),
    #[error(transparent)]
    Report(repeval_report::Error),
    #[error(transparent)]
    CompileSchema(#[from] repeval_scorer::ContractError),
    #[error(transparent)]
    CompileVerifier(#[from] repeval_scorer::ExpressionError),
    #[error(transparent)]
    CompileTools(#[from] repeval_scorer::ToolError),

    // From what several commands share.
    #[error(transparent)]
    Capabilities(#[from] CapabilitiesError),
    #[error(transparent)]
    Claim(#[from] ClaimError),
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error(transparent)]
    EnvFile(#[from] EnvFileError),
    #[error(transparent)]
    Limits(#[from] LimitsError),
    #[error(transparent)]
    Locate(#[from] LocateError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    UndeclaredDecision(#[from] UndeclaredDecision),
    #[error(transparent)]
    Unpack(#[from] UnpackError),
    #[error(transparent)]
    UnrelatedRun(UnrelatedRun),

    // From one command.
    #[error(transparent)]
    Check(#[from] ops::CheckError),
    #[error(transparent)]
    Export(#[from] ops::ExportError),
    #[error(transparent)]
    History(#[from] ops::HistoryError),
    #[error(transparent)]
    Import(#[from] ops::ImportError),
    #[error(transparent)]
    Init(#[from] ops::InitError),
    #[error(transparent)]
    InitTarget(#[from] ops::TargetError),
    #[error(transparent)]
    Judge(#[from] ops::JudgeError),
    #[error(transparent)]
    Merge(#[from] ops::MergeError),
    #[error(transparent)]
    Probe(#[from] ops::ProbeError),
    #[error(transparent)]
    Rescore(#[from] ops::RescoreError),
    #[error(transparent)]
    ReviewExport(#[from] ops::ReviewExportError),
    #[error(transparent)]
    Draft(#[from] ops::DraftError),
    #[error(transparent)]
    ReviewImport(#[from] ops::ReviewImportError),
    #[error(transparent)]
    Run(#[from] ops::RunError),
    #[error(transparent)]
    Schema(#[from] ops::SchemaError),
    #[error(transparent)]
    Show(#[from] ops::NoSuchTrial),

    /// A fault of the tool, where all the others are faults of its input.
    #[error(transparent)]
    Thread(#[from] tokio::task::JoinError),
}

impl Error {
    /// Whether whoever read the output has seen enough, as `head` has after ten lines.
    pub fn is_closed_pipe(&self) -> bool {
        let Self::Output(OutputError::Write(error)) = self else {
            return false;
        };
        error.kind() == io::ErrorKind::BrokenPipe
    }
}

impl From<repeval_report::Error> for Error {
    fn from(error: repeval_report::Error) -> Self {
        match error {
            repeval_report::Error::Output(error) => OutputError::Write(error).into(),
            other => Self::Report(other),
        }
    }
}

/// Several errors as one message. Each further line is indented by the width of `error: `.
pub(crate) fn one_a_line(errors: &[impl Display]) -> String {
    let lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
    lines.join("\n       ")
}

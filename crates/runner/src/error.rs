//! What can keep the runner from starting. Each message gives the remedy.

use std::io;

use repeval_scorer::{ContractError, ExpressionError, ToolError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] repeval_storage::Error),
    #[error("{owner} runs `{command}`{problem}")]
    Program {
        /// The tool or verifier that names the program.
        owner: String,
        command: String,
        problem: ProgramProblem,
    },
    #[error("{path} was not read")]
    UnreadFile { path: String },
    #[error(transparent)]
    Tools(#[from] ToolError),
    #[error("the verifier `{name}`: {problem}")]
    Verifier {
        name: String,
        problem: ExpressionError,
    },
    #[error("the run file is damaged at trial {trial}: its family is missing")]
    MissingFamily { trial: String },
    #[error("the run file is damaged at trial {trial}: {problem}")]
    DamagedSchema {
        trial: String,
        problem: ContractError,
    },
}

/// Why a program cannot be run. Each message goes on from "X runs `command`".
#[derive(Debug, thiserror::Error)]
pub enum ProgramProblem {
    #[error(": if you trust it, pass --allow-commands")]
    NotAllowed,
    #[error(", which needs a temporary folder: {0}")]
    NoFolder(io::Error),
    #[error(", but {file} cannot be unpacked: {error}")]
    Unpacking { file: String, error: io::Error },
    #[error(
        " in a sandbox, but bubblewrap does not work here ({reason}); \
         install it, or give the tool sandbox = \"none\""
    )]
    NoSandbox { reason: String },
    #[error(", but that program is neither among its files nor on the PATH")]
    NotOnPath,
    #[error(", but the sandbox has only its files and the programs in {path}")]
    NotInSandbox { path: &'static str },
}

//! Every way that the program ends.

use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// Wrong answers and errored trials are results.
    Done = 0,
    /// A gate or a check failed.
    Failed = 1,
    BadInput = 2,
    /// Stopped early, and can be resumed.
    Stopped = 3,
    /// A fault of the tool.
    Fault = 4,
    Interrupted = 130,
}

pub(crate) type CommandResult = Result<Exit, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    Input(String),
    Fault(String),
    /// Whoever read the output has seen enough.
    ClosedPipe,
}

macro_rules! bad_input {
    ($($error:ty),*) => {
        $(impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Input(error.to_string())
            }
        })*
    };
}

bad_input!(
    &str,
    String,
    repeval_suite::Problems,
    repeval_storage::Error,
    repeval_runner::Error,
    repeval_provider::SetupError
);

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Input(format!("cannot write the output: {error}")),
        }
    }
}

impl From<repeval_report::Error> for Failure {
    fn from(error: repeval_report::Error) -> Self {
        match error {
            repeval_report::Error::Output(error) => error.into(),
            other => Self::Input(other.to_string()),
        }
    }
}

/// A panic on any thread ends the process at once. A run is as safe then as after a kill.
pub(crate) fn report_panics() {
    let print_details = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_details(panic);
        crate::console::error(
            "this is a fault in repeval; please report it. A run that was under way can be resumed.",
        );
        std::process::exit(Exit::Fault as i32);
    }));
}

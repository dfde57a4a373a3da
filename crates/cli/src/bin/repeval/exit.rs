//! Every way that the program ends.

use repeval::Error;

use crate::console;

#[derive(Clone, Copy)]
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
    /// `--no-worse` neither rules a loss out nor shows one.
    Undecided = 5,
    Interrupted = 130,
}

pub(crate) type CommandResult = Result<Exit, Error>;

impl Exit {
    pub(crate) fn of_check(passes: bool) -> Self {
        if passes { Self::Done } else { Self::Failed }
    }

    /// Ends the process at once. A run is as safe then as after a kill.
    pub(crate) fn now(self) -> ! {
        repeval_runner::end_programs();
        std::process::exit(self as i32)
    }
}

pub(crate) fn report_error(error: Error) -> Exit {
    if error.is_closed_pipe() {
        return Exit::Done;
    }
    console::error(&error);
    match error {
        Error::Thread(_) => Exit::Fault,
        _ => Exit::BadInput,
    }
}

/// Lets a panic on any thread end the process.
pub(crate) fn report_panics() {
    let print_details = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_details(panic);
        console::error(
            "this is a fault in repeval; please report it. A run that was under way can be \
             resumed.",
        );
        Exit::Fault.now();
    }));
}

//! The `repeval` binary: flags, messages, progress, signals and exit codes.
//!
//! It holds no rules. Each of [`commands`] turns its flags into a call of `repeval::ops`, and
//! prints the result.

mod browser;
mod commands;
mod console;
mod exit;
mod flags;
mod live;
mod results;
mod sides;
mod wording;

use std::num::NonZero;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use crate::commands::Cli;
use crate::exit::Exit;

/// Most of a trial's work is small allocations, often freed on another thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const A_YEAR: Duration = Duration::from_secs(365 * 86_400);

fn main() -> ExitCode {
    exit::report_panics();
    repeval_system::make_room_for_connections();
    let exit = execute(Cli::from_arguments());
    ExitCode::from(exit as u8)
}

fn execute(cli: Cli) -> Exit {
    // One core is left for the writer and for scoring, which have threads of their own.
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    // A sandbox dies with the thread that started it, so idle threads must not be retired.
    let built = tokio::runtime::Builder::new_multi_thread()
        .worker_threads((cores - 1).max(1))
        .thread_keep_alive(A_YEAR)
        .enable_all()
        .build();
    let runtime = match built {
        Ok(runtime) => runtime,
        Err(error) => {
            console::error(error);
            return Exit::Fault;
        }
    };
    let result = runtime.block_on(cli.execute());
    // A task may still hold a progress bar, which must be gone before an error is printed.
    drop(runtime);
    result.unwrap_or_else(exit::report_error)
}

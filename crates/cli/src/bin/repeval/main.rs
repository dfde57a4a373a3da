//! The `repeval` binary: flags, progress, messages and exit codes. The library crates do the work.

mod access;
mod args;
mod capabilities;
mod clients;
mod commands;
mod console;
#[cfg(feature = "local")]
mod download;
mod exit;
mod fit;
mod fixtures;
mod gates;
mod labelled;
mod launch;
mod limits;
mod locate;
mod operation;
mod outputs;
mod progress;
mod reuse;
mod scorings;
mod signals;
mod stops;

use std::process::ExitCode;

use clap::Parser;

use crate::exit::{Exit, Failure};

/// Most of a trial's work is small allocations, often freed on another thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FOR_GOOD: std::time::Duration = std::time::Duration::from_secs(365 * 86_400);

fn main() -> ExitCode {
    exit::report_panics();
    let command = args::Cli::parse().command;
    // A sandbox dies with the thread that started it, so idle threads must not be retired.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_keep_alive(FOR_GOOD)
        .enable_all()
        .build();
    let outcome = runtime
        .map_err(|error| Failure::Fault(error.to_string()))
        .and_then(|runtime| runtime.block_on(commands::dispatch(command)));
    let exit = match outcome {
        Ok(exit) => exit,
        Err(Failure::ClosedPipe) => Exit::Done,
        Err(Failure::Input(message)) => {
            console::error(message);
            Exit::BadInput
        }
        Err(Failure::Fault(message)) => {
            console::error(message);
            Exit::Fault
        }
    };
    ExitCode::from(exit as u8)
}

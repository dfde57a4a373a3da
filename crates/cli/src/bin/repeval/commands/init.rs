//! `repeval init`: its flags, and what to do next.

use std::path::PathBuf;

use repeval::ops::{self, InitOptions, OwnFiles};
use repeval::shell;
use repeval_core::text::count;

use crate::exit::{CommandResult, Exit};
use crate::{console, live};

/// Write a suite that runs as it is: a starter, or one made of your own schema and tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval init my-suite\n  \
    repeval init invoices --schema invoice.schema.json --tasks invoices.xlsx")]
pub(super) struct Flags {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Your contract: a JSON Schema, which may still be inside its response_format or tool
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Your tasks, as CSV, TSV, xlsx, JSON, JSONL or YAML. A table needs a column `id`, and has its
    /// labels in expect.FIELD
    #[arg(long, value_name = "FILE", requires = "schema")]
    tasks: Option<PathBuf>,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let folder = shell::quote_path(&flags.dir);
    let is_own = flags.schema.is_some();
    let options = InitOptions {
        folder: flags.dir,
        own: flags.schema.map(|schema| OwnFiles {
            schema,
            tasks: flags.tasks,
        }),
    };
    let summary = ops::init(options, &live::events())?;

    let tasks = count(summary.tasks, "task");
    console::say(format!("Wrote a suite of {tasks} to {folder}."));
    let mut arguments = folder;
    if is_own {
        console::say("Say in its system.md what the model is to do.");
        arguments += " --model PROVIDER/MODEL";
    }
    console::say(format!(
        "Next:\n  repeval validate {arguments}\n  repeval run {arguments}"
    ));
    Ok(Exit::Done)
}

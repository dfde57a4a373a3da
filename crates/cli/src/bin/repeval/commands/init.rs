//! `repeval init`: its flags, and what to do next.

use std::path::PathBuf;

use repeval::ops::{self, InitOptions, OwnFiles, Start, TaskFile};
use repeval::shell;
use repeval_core::text::count;
use repeval_core::{Blank, ColumnMapping, SheetSettings};

use crate::exit::{CommandResult, Exit};
use crate::flags::word;
use crate::{console, live};

/// Write a suite that runs as it is: a starter, or one made of your own schema and tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval init my-suite\n  \
    repeval init invoices --schema invoice.schema.json --tasks invoices.xlsx\n  \
    repeval init triage --schema ticket.json --tasks log.jsonl --map input.text=request.body.text")]
pub(super) struct Flags {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Your contract: a JSON Schema, which may still be inside its response_format or tool
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    tasks: TaskFlags,
    /// Make a suite of the Berkeley Function Calling Leaderboard's single-turn Python tasks, from
    /// the folder `data` of the package bfcl-eval
    #[arg(long, value_name = "FOLDER")]
    #[arg(conflicts_with_all = ["schema", "tasks", "map", "sheet", "blank"])]
    from_bfcl: Option<PathBuf>,
}

#[derive(clap::Args)]
struct TaskFlags {
    /// Your sheet, log or tasks, as CSV, TSV, xlsx, JSON, JSONL or YAML. Runs read it where it is
    #[arg(long, value_name = "FILE", requires = "schema")]
    tasks: Option<PathBuf>,
    /// Read a column, or a dotted path into JSON, as id, input.NAME, expect.FIELD, tags.NAME or
    /// group, or ignore it. May be repeated [default: by the titles]
    #[arg(long, value_name = "KEY=COLUMN", requires = "tasks", value_parser = mapping)]
    map: Vec<ColumnMapping>,
    /// The workbook's sheet [default: the one whose titles fit best]
    #[arg(long, value_name = "NAME", requires = "tasks")]
    sheet: Option<String>,
    /// What an empty cell of labels means [default: unjudged]
    #[arg(long, value_name = "MEANING", requires = "tasks", value_parser = word::<Blank>())]
    blank: Option<Blank>,
}

impl TaskFlags {
    fn file(self) -> Option<TaskFile> {
        Some(TaskFile {
            path: self.tasks?,
            settings: SheetSettings {
                name: self.sheet,
                columns: self.map,
                blank: self.blank.unwrap_or_default(),
                skip_duplicates: false,
            },
        })
    }
}

fn mapping(text: &str) -> Result<ColumnMapping, &'static str> {
    let (key, column) = text
        .split_once('=')
        .ok_or("give a key and its column, as in input.text=Message")?;
    Ok(ColumnMapping {
        key: key.trim().to_owned(),
        column: column.trim().to_owned(),
    })
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let folder = shell::quote_path(&flags.dir);
    let start = match flags.schema {
        Some(schema) => Start::Own(OwnFiles {
            schema,
            tasks: flags.tasks.file(),
        }),
        None => flags.from_bfcl.map_or(Start::Example, Start::Bfcl),
    };
    let is_own = matches!(start, Start::Own(_));
    let lacks_model = !matches!(start, Start::Example);
    let options = InitOptions {
        folder: flags.dir,
        start,
    };
    let summary = ops::init(options, &live::events())?;

    let tasks = count(summary.tasks, "task");
    console::say(format!("Wrote a suite of {tasks} to {folder}."));
    let mut arguments = folder;
    if is_own {
        console::say("Say in its system.md what the model is to do.");
    }
    if lacks_model {
        arguments += " --model PROVIDER/MODEL";
    }
    console::say(format!(
        "Next:\n  repeval validate {arguments}\n  repeval run {arguments}"
    ));
    Ok(Exit::Done)
}

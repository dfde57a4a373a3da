//! `repeval init`: its flags, and what to do next.

use std::path::PathBuf;

use clap::ArgGroup;
use repeval::ops::{self, InitOptions, OwnFiles, OwnTarget, Start, TargetKind, TaskFile};
use repeval::shell;
use repeval_core::text::count;
use repeval_core::{Blank, ColumnMapping, SheetSettings};

use crate::exit::{CommandResult, Exit};
use crate::flags::word;
use crate::{console, live};

/// Write a suite: a starter, or one for your own sheet, schema or application
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval init my-suite\n  \
    repeval init invoices --schema invoice.schema.json --tasks invoices.xlsx\n  \
    repeval init evals --function triage.pipeline:classify --tasks tickets.xlsx\n  \
    repeval init triage --schema ticket.json --tasks log.jsonl --map input.text=request.body.text")]
#[command(group(ArgGroup::new("contract").args(["schema", "function"]).multiple(true)))]
pub(super) struct Flags {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Your contract: a JSON Schema, which may still be inside its response_format or tool. With
    /// an application, it may be a Pydantic class, as MODULE:NAME
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    tasks: TaskFlags,
    #[command(flatten)]
    target: TargetFlags,
    /// Make a suite of the Berkeley Function Calling Leaderboard's single-turn Python tasks, from
    /// the folder `data` of the package bfcl-eval
    #[arg(long, value_name = "FOLDER")]
    #[arg(conflicts_with_all = ["schema", "tasks", "map", "sheet", "blank", "target"])]
    from_bfcl: Option<PathBuf>,
}

#[derive(clap::Args)]
struct TaskFlags {
    /// Your sheet, log or tasks, as CSV, TSV, xlsx, JSON, JSONL or YAML. Runs read it where it is
    #[arg(long, value_name = "FILE", requires = "contract")]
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

#[derive(clap::Args)]
#[command(group(ArgGroup::new("target").args(["function", "command", "url"])))]
struct TargetFlags {
    /// Test this Python function. It is imported now, and what it returns gives the schema
    #[arg(long, value_name = "MODULE:NAME")]
    function: Option<String>,
    /// Test this program, with its arguments in the same quotes
    #[arg(long, value_name = "COMMAND", requires = "schema", value_parser = command_line)]
    command: Option<CommandLine>,
    /// Test the service at this address
    #[arg(long, requires = "schema")]
    url: Option<String>,
    /// The interpreter [default: .venv/bin/python if it is there, or else python3]
    #[arg(long, value_name = "PATH", requires = "target")]
    python: Option<String>,
}

#[derive(Clone)]
struct CommandLine(Vec<String>);

impl TargetFlags {
    fn kind(&self) -> Option<TargetKind> {
        let function = self.function.clone().map(TargetKind::Function);
        let command = self.command.clone().map(|line| TargetKind::Command(line.0));
        function
            .or(command)
            .or(self.url.clone().map(TargetKind::Url))
    }
}

fn command_line(text: &str) -> Result<CommandLine, &'static str> {
    let words = shlex::split(text).filter(|words| !words.is_empty());
    words
        .map(CommandLine)
        .ok_or("give a program and its arguments, as in 'python3 app.py'")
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

pub(super) async fn execute(flags: Flags) -> CommandResult {
    let folder = shell::quote_path(&flags.dir);
    let tasks = flags.tasks.file();
    let start = match (flags.target.kind(), flags.schema) {
        (Some(kind), schema) => Start::Target(OwnTarget {
            kind,
            python: flags.target.python,
            schema,
            tasks,
        }),
        (None, Some(schema)) => Start::Own(OwnFiles { schema, tasks }),
        (None, None) => flags.from_bfcl.map_or(Start::Example, Start::Bfcl),
    };
    let runs_a_program = flags.target.function.is_some() || flags.target.command.is_some();
    let is_own = matches!(start, Start::Own(_));
    let lacks_model = matches!(start, Start::Own(_) | Start::Bfcl(_));
    let options = InitOptions {
        folder: flags.dir,
        start,
    };
    let summary = ops::init(options, &live::events()).await?;

    let tasks = count(summary.tasks, "task");
    console::say(format!("Wrote a suite of {tasks} to {folder}."));
    let mut arguments = folder;
    if runs_a_program {
        arguments += " --allow-commands";
    }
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

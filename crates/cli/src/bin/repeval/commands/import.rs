//! `repeval import`: its flags.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use repeval::ops::{self, ImportOptions};
use repeval_core::Blank;
use repeval_suite::Mapping;

use crate::exit::CommandResult;
use crate::flags::{GateFlags, word};
use crate::wording::GoOn;
use crate::{live, results};

/// Make a run of replies that were made elsewhere, without a call
///
/// A record needs one of output, response, error and success. It may also have id, family, model,
/// condition, repeat, input, expect, expect_calls, decision, schema, group, tags, tool_calls,
/// scores, finish_reason, input_tokens, output_tokens, cost_usd, and latency_ms or latency_s.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval import replies.jsonl --tasks tasks.jsonl --schema contract.json\n  \
    repeval import rewards.csv --map id=task_id --map success=reward")]
pub(super) struct Flags {
    /// JSONL, JSON, CSV, xlsx or Parquet; or a log of Inspect, promptfoo, lm-evaluation-harness or a
    /// batch API
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take a key from this column or dotted path, as in output=result.text or tags.lang=language.
    /// KEY= leaves it out. Of several paths for one key, a record takes the first that it has
    #[arg(long = "map", value_name = "KEY=PATH")]
    mappings: Vec<Mapping>,
    /// Tasks by id, with their input, labels, schema, group and tags
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// What an empty cell of labels means in that sheet [default: unjudged]
    #[arg(long, value_name = "MEANING", requires = "tasks", value_parser = word::<Blank>())]
    blank: Option<Blank>,
    /// The contract of the records that have none of their own
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Judge by this verifier
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// Which of a log's scorers or filters stands behind success
    #[arg(long, value_name = "NAME")]
    scorer: Option<String>,
    /// The model of every record [default: the record's, or the file's name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// The condition of every record [default: the record's, or imported]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    condition: Option<String>,
    /// The family of every record [default: the record's, or imported]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    family: Option<String>,
    /// The suite that `list` and `history` count the run under [default: the name of --tasks, or of
    /// the first file]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Leave out the records that cannot be read. Reports count them
    #[arg(long)]
    skip_broken: bool,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
    /// The run file to create [default: runs/NAME-DATE-TIME.db]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    gates: GateFlags,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = ImportOptions {
        files: flags.files,
        mappings: flags.mappings,
        tasks: flags.tasks,
        blank: flags.blank.unwrap_or_default(),
        schema: flags.schema,
        verifier: flags.verifier,
        scorer: flags.scorer,
        model: flags.model,
        condition: flags.condition,
        family: flags.family,
        name: flags.name,
        skip_broken: flags.skip_broken,
        allow_commands: flags.allow_commands,
        out: flags.out,
        gates: flags.gates.into(),
    };
    let attendance = live::attend(GoOn::SameCommand).clearing_up();
    let report = ops::import(&options, &attendance.events)?;
    results::closing_report(&report)
}

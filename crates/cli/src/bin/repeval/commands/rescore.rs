//! `repeval rescore`: its flags.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use repeval::ops::{self, LabelFile, RescoreOptions};

use crate::exit::{CommandResult, Exit};
use crate::flags::RunName;
use crate::{live, results};

/// Judge the stored replies again, with corrected labels or a new verifier
///
/// With neither, this release judges them as the run did, which gives an older run its grades.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    repeval rescore latest --verifier lenient.toml\n  \
    repeval rescore latest --labels tickets=tickets.jsonl --name relabelled")]
pub(super) struct Flags {
    #[command(flatten)]
    run: RunName,
    /// The new verifier [default: that of --scoring]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// A task file, or one with only id, expect and decision, whose labels replace the family's.
    /// May be repeated
    #[arg(long, value_name = "[FAMILY=]FILE")]
    labels: Vec<String>,
    /// The scoring to start from, for its labels, its verifier and its reviews. `latest` is the
    /// newest [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// The new scoring's name [default: the verifier's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let options = RescoreOptions {
        run: flags.run.run,
        scoring: flags.scoring,
        verifier: flags.verifier,
        labels: flags.labels.into_iter().map(label_file).collect(),
        name: flags.name,
        allow_commands: flags.allow_commands,
    };
    let scored = ops::rescore(options, &live::events())?;
    results::scored(&scored)?;
    Ok(Exit::Done)
}

fn label_file(text: String) -> LabelFile {
    match text.split_once('=') {
        Some((family, path)) => LabelFile {
            family: Some(family.to_owned()),
            path: path.into(),
        },
        None => LabelFile {
            family: None,
            path: text.into(),
        },
    }
}

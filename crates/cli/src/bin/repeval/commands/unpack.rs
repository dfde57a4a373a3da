//! `repeval unpack`: its flags, and the command that runs the suite again.

use std::path::PathBuf;

use repeval::ops::{self, UnpackOptions, Unpacked};
use repeval::shell;
use repeval::suite::SuiteOptions;
use repeval_core::text::count;

use crate::exit::{CommandResult, Exit};
use crate::{console, live};

/// Write out a run's suite, and print the command that runs it again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval unpack latest their-suite")]
pub(super) struct Flags {
    /// A run file, the name of a run or suite under runs/, or `latest`
    run: String,
    /// A new or empty folder
    dir: PathBuf,
}

pub(super) fn execute(flags: Flags) -> CommandResult {
    let folder = shell::quote_path(&flags.dir);
    let options = UnpackOptions {
        run: flags.run,
        folder: flags.dir,
    };
    let Unpacked {
        files,
        rerun,
        targets,
        trials,
        same_trials,
    } = ops::unpack(options, &live::events())?;

    console::say(format!("Wrote {} to {folder}.", count(files, "file")));
    for target in &targets {
        let version = target.revision.as_deref().unwrap_or("that was run");
        console::say(format!(
            "The run does not hold the target `{}` ({}). Bring the version {version} yourself.",
            target.name, target.model
        ));
    }
    if same_trials == trials {
        let trials = count(trials, "trial");
        console::say(format!("This runs the same {trials}, with the same ids:"));
    } else {
        console::warn(format!(
            "this gives only {same_trials} of the run's {trials} trial ids; the run may have been \
             edited, name weights that it does not hold, or come from an earlier version"
        ));
    }
    console::print(&format!("{}\n", command(&rerun)))?;
    Ok(Exit::Done)
}

fn command(options: &SuiteOptions) -> String {
    let choice = &options.choice;
    let tags = choice.tags.iter();
    let tags = tags.flat_map(|(name, values)| values.iter().map(move |it| format!("{name}={it}")));
    let capabilities = options.capabilities.as_ref().map(|path| path.display());
    let temperature = options.sampling.temperature.as_ref();
    let temperature =
        temperature.map(|it| it.sent().map_or("omit".to_owned(), ToString::to_string));

    let mut command = format!("repeval run {}", shell::quote_path(&options.path));
    command += &flags("model", &options.models);
    command += &flags("repeats", options.repeats);
    command += &flags("temperature", temperature);
    command += &flags("max-output-tokens", options.sampling.max_output_tokens);
    command += &flags("task", &choice.tasks);
    command += &flags("family", &choice.families);
    command += &flags("condition", &choice.conditions);
    command += &flags("tag", tags);
    command += &flags("limit", options.limit);
    command += &flags("sample", choice.sample);
    command += &flags("capabilities", capabilities);
    if options.allow_outside_files {
        command += " --allow-outside-files";
    }
    command
}

/// The flag once for each value.
fn flags(name: &str, values: impl IntoIterator<Item = impl ToString>) -> String {
    let mut text = String::new();
    for value in values {
        let value = value.to_string();
        // Such a value would be taken for a flag of its own.
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        text += &format!(" --{name}{joint}{}", shell::quote(&value));
    }
    text
}

use std::fs;
use std::path::{Path, PathBuf};

use crate::console;
use crate::exit::{Exit, Failure, Outcome};

macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../starter/", $name)))),*] };
}

const STARTER: &[(&str, &str)] = starter!(
    "suite.toml",
    "system.md",
    "prompt.md",
    "ticket.schema.json",
    "tickets.jsonl",
    "verifier.toml",
    "fixtures.jsonl",
    "README.md"
);

/// Write a starter suite that runs as it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval init my-suite")]
pub(crate) struct Flags {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(crate) fn execute(flags: &Flags) -> Outcome {
    // A project's own README is no reason to refuse, and is never replaced.
    let wanted = STARTER.iter().filter(|(name, _)| *name != "README.md" || !flags.dir.join(name).exists());
    write_new(&flags.dir, &wanted.map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>())?;
    let folder = console::path(&flags.dir);
    console::say(format!("Wrote a suite to {folder}. Next:\n  repeval validate {folder}\n  repeval run {folder}"));
    Ok(Exit::Done)
}

/// Writes nothing if any of the files exists.
fn write_new(folder: &Path, files: &[(&str, &[u8])]) -> Result<(), Failure> {
    if let Some(path) = files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(format!("{} already exists, so nothing was written; choose another folder", path.display()).into());
    }
    let write = || {
        fs::create_dir_all(folder)?;
        files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
    };
    Ok(write().map_err(|error| format!("cannot write to {}: {error}", folder.display()))?)
}

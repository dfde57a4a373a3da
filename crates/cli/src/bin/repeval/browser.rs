//! `--open`: shows what a command wrote in the user's browser.

use std::path::{Path, PathBuf};

use repeval::output::OutputError;
use repeval::{Error, shell};

use crate::console;

#[derive(clap::Args)]
#[group(id = "opening")]
pub(crate) struct OpenFlag {
    /// Open it as a page in the browser. Without -o, the page is a temporary file
    #[arg(long, conflicts_with = "format")]
    open: bool,
}

impl OpenFlag {
    /// Lets `write` put its result where it can be opened, which is `named` if that is given.
    pub(crate) fn around<T>(
        &self,
        named: Option<PathBuf>,
        write: impl FnOnce(Option<PathBuf>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !self.open {
            return write(named);
        }
        if let Some(path) = named {
            let result = write(Some(path.clone()))?;
            open(&path);
            return Ok(result);
        }
        // In a folder that only its owner can read, since a page holds prompts and replies.
        let folder = private_folder().map_err(OutputError::Write)?;
        let result = write(Some(folder.path().join(FILE_NAME)))?;
        // The browser reads it after this program has ended.
        open(&folder.keep().join(FILE_NAME));
        Ok(result)
    }
}

const FILE_NAME: &str = "repeval.html";

fn private_folder() -> std::io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    repeval_system::as_private_folder(&mut builder);
    builder.prefix("repeval-").tempdir()
}

/// Where there is no browser, the page has still been written, so that is no error.
fn open(path: &Path) {
    let name = shell::quote_path(path);
    let opened =
        std::path::absolute(path).and_then(|path| webbrowser::open(&path.to_string_lossy()));
    match opened {
        Ok(()) => console::say(format!("Opened {name}")),
        Err(error) => console::warn(format!("no browser opened ({error}); the page is {name}")),
    }
}

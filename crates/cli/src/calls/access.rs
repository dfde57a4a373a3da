//! The user's variables: the environment, over a `.env` file in the working directory.

use std::io;
use std::path::Path;

use repeval_provider::Access;

const FILE: &str = ".env";

#[derive(Debug, thiserror::Error)]
pub enum EnvFileError {
    #[error("cannot read {FILE}: {0}")]
    Read(io::Error),
    #[error("{FILE}: {0}")]
    Encoding(repeval_suite::DecodeError),
    /// The parser's own error is left out: it repeats the line, which may hold a key.
    #[error(
        "{}: write each line as NAME=value, with quotes around a value that has spaces",
        place(*line)
    )]
    Syntax { line: Option<usize> },
}

pub(super) fn load(allowed_hosts: &[String]) -> Result<Access, EnvFileError> {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if let Ok(name) = name.into_string()
            && let Ok(value) = value.into_string()
        {
            variables.push((name, value));
        }
    }
    Ok(Access::new(read_file()?, variables, allowed_hosts))
}

/// Each variable's name and value.
fn read_file() -> Result<Vec<(String, String)>, EnvFileError> {
    // A folder of this name is usually a Python environment.
    if !Path::new(FILE).is_file() {
        return Ok(Vec::new());
    }
    let bytes = std::fs::read(FILE).map_err(EnvFileError::Read)?;
    let text = repeval_suite::decode_text(&bytes).map_err(EnvFileError::Encoding)?;
    let text = text.replace("\r\n", "\n");
    dotenvy::from_read_iter(text.as_bytes())
        .collect::<Result<_, _>>()
        .map_err(|error| EnvFileError::Syntax {
            line: line_of(&error, &text),
        })
}

fn line_of(error: &dotenvy::Error, text: &str) -> Option<usize> {
    let dotenvy::Error::LineParse(broken, _) = error else {
        return None;
    };
    let start = text.find(broken.trim())?;
    Some(text[..start].matches('\n').count() + 1)
}

fn place(line: Option<usize>) -> String {
    match line {
        Some(line) => format!("{FILE}:{line}"),
        None => FILE.to_owned(),
    }
}

//! The user's variables: the environment, over a `.env` file in the working directory.

use repeval_provider::Access;

use crate::exit::Failure;

const FILE: &str = ".env";

pub(crate) fn load(allowed_hosts: &[String]) -> Result<Access, Failure> {
    let environment = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Ok(Access::new(
        from_file()?.into_iter().chain(environment),
        allowed_hosts,
    ))
}

fn from_file() -> Result<Vec<(String, String)>, String> {
    // A folder of this name is usually a Python environment.
    if !std::path::Path::new(FILE).is_file() {
        return Ok(Vec::new());
    }
    let bytes = std::fs::read(FILE).map_err(|error| format!("cannot read {FILE}: {error}"))?;
    let text = repeval_suite::decode_text(&bytes)
        .map_err(|error| format!("{FILE}: {error}"))?
        .replace("\r\n", "\n");
    // The parser's own message would repeat the line, which may hold a key.
    let explain = |error| {
        let line = match &error {
            dotenvy::Error::LineParse(broken, _) => text
                .find(broken.trim())
                .map(|start| text[..start].matches('\n').count() + 1),
            _ => None,
        };
        let place = line.map_or(String::new(), |line| format!(":{line}"));
        format!(
            "{FILE}{place}: write each line as NAME=value, with quotes around a value that has spaces"
        )
    };
    dotenvy::from_read_iter(text.as_bytes())
        .collect::<Result<_, _>>()
        .map_err(explain)
}

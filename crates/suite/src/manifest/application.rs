//! The keys of a model's table that make it a target: the user's own command, function or service.

use std::collections::BTreeMap;

use repeval_core::{
    Application, Entry, Method, Provider, ReplyPart, Service, Version, Word, names_a_secret,
};

use super::models::read_variable_name;
use crate::files::Files;
use crate::toml_items::{Item, Table};
use crate::versions;

pub(super) const KEYS: &[&str] = &[
    "run",
    "keep_alive",
    "function",
    "python",
    "url",
    "method",
    "body",
    "reply",
    "folder",
    "version",
];

/// Whether one of [`KEYS`] means something for `provider`.
pub(super) fn applies(key: &str, provider: Provider) -> bool {
    match key {
        "run" | "keep_alive" => provider == Provider::Command,
        "function" | "python" => provider == Provider::Python,
        "url" | "method" | "body" => provider == Provider::Http,
        _ => provider.is_application(),
    }
}

/// `None` for a provider of models, or after a mistake.
pub(super) fn read(table: &Table<'_>, provider: Provider, files: &Files) -> Option<Application> {
    let folder = table
        .get("folder")
        .and_then(|item| read_folder(item, files));
    let reply = read_reply(table);
    let version = table
        .get("version")
        .and_then(|item| read_version(item, folder.as_deref(), files));
    let entry = match provider {
        Provider::Command => read_command(table),
        Provider::Python => read_function(table),
        Provider::Http => read_service(table).map(Entry::Http),
        _ => None,
    };
    Some(Application {
        entry: entry?,
        folder,
        reply,
        version,
    })
}

/// The scheme and the host of a URL.
pub(super) fn origin_of(url: &str) -> &str {
    let host_start = url.find("://").map_or(0, |at| at + "://".len());
    let host_length = url[host_start..].find(['/', '?', '#']);
    host_length.map_or(url, |length| &url[..host_start + length])
}

fn read_folder(item: Item<'_>, files: &Files) -> Option<String> {
    let folder = item.text()?;
    if files.should_have_programs() && !files.folder().join(&folder).is_dir() {
        item.error(format!(
            "there is no folder `{folder}`; give its path as seen from the suite's folder"
        ));
    }
    Some(folder)
}

fn read_command(table: &Table<'_>) -> Option<Entry> {
    let keep_alive = table.flag("keep_alive").unwrap_or(false);
    if keep_alive && let Some(reply) = table.get("reply") {
        reply.error("with `keep_alive`, the program's line names its own parts; remove `reply`");
    }
    let item = table.require("run")?;
    let run = super::command::read_arguments(item);
    if run.iter().any(|argument| argument.contains("{{ input")) {
        item.warn("`run` is no template; the program reads the input from a line on its stdin");
    }
    Some(Entry::Command { run, keep_alive })
}

fn read_function(table: &Table<'_>) -> Option<Entry> {
    let python = table.text("python");
    let item = table.require("function")?;
    let function = item.text()?;
    item.check(check_python_name(&function))?;
    Some(Entry::Python {
        function,
        python: python.unwrap_or_else(|| Entry::DEFAULT_PYTHON.to_owned()),
    })
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not MODULE:NAME; write it as it is imported, such as triage.pipeline:classify for \
     `classify` in triage/pipeline.py"
)]
pub struct NotAPythonName(String);

pub fn check_python_name(text: &str) -> Result<(), NotAPythonName> {
    let is_word = |word: &str| !word.is_empty() && !word.contains(['/', '\\', ' ', ':', '(']);
    let is_dotted = |path: &str| path.split('.').all(is_word);
    match text.split_once(':') {
        Some((module, name))
            if is_dotted(module) && is_dotted(name) && !module.ends_with(".py") =>
        {
            Ok(())
        }
        _ => Err(NotAPythonName(text.to_owned())),
    }
}

fn read_service(table: &Table<'_>) -> Option<Service> {
    let method = table.word("method").unwrap_or(Method::Post);
    let body = table.get("body");
    if let Some(body) = body
        && method == Method::Get
    {
        body.error("a GET has no `body`; put the input in the `url`, or change the `method`");
    }
    let body = body.map(Item::json);
    let item = table.require("url")?;
    let url = item.text()?;
    item.check(check_url(&url))?;
    Some(Service { method, url, body })
}

/// It never repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum UrlError {
    #[error("`url` must start with http:// or https://, as in \"http://localhost:8000/triage\"")]
    NotHttp,
    #[error("the host of `url` must be written out; only its path and its query may be templates")]
    HostIsTemplate,
    #[error(
        "`url` is stored with the run, so it may hold no password or key; send that in `headers`, \
         as {{ env = \"NAME\" }}"
    )]
    HoldsSecret,
}

pub fn check_url(url: &str) -> Result<(), UrlError> {
    let origin = origin_of(url);
    let host = origin.strip_prefix("http://");
    let host = host.or(origin.strip_prefix("https://"));
    if host.is_none_or(str::is_empty) {
        return Err(UrlError::NotHttp);
    }
    if origin.contains('{') {
        return Err(UrlError::HostIsTemplate);
    }
    let (_, query) = url.split_once('?').unwrap_or_default();
    let mut parameters = query.split('&').filter_map(|pair| pair.split_once('='));
    let has_key = parameters.any(|(name, value)| names_a_secret(name) && !value.contains("{{"));
    if origin.contains('@') || has_key {
        return Err(UrlError::HoldsSecret);
    }
    Ok(())
}

fn read_reply(model: &Table<'_>) -> BTreeMap<ReplyPart, String> {
    let keys = Vec::from_iter(ReplyPart::all().map(Word::as_str));
    let Some(table) = model.table("reply", &keys) else {
        return BTreeMap::new();
    };
    ReplyPart::all()
        .filter_map(|part| Some((part, table.pointer(part.as_str())?)))
        .collect()
}

fn read_version(item: Item<'_>, folder: Option<&str>, files: &Files) -> Option<Version> {
    if !item.is_table() {
        return item.text().map(Version::Text);
    }
    let table = item.table(&["files", "env"])?;
    match (table.get("files"), table.get("env")) {
        (Some(patterns), None) => read_version_files(patterns, folder, files),
        (None, Some(variable)) => read_version_variable(variable),
        _ => {
            item.error("`version` is a text, or has one of `files` and `env`");
            None
        }
    }
}

fn read_version_files(list: Item<'_>, folder: Option<&str>, files: &Files) -> Option<Version> {
    let folder = files.folder().join(folder.unwrap_or_default());
    let items = list.list();
    if items.is_empty() && list.is_list() {
        list.error("`files` needs a path or a pattern, as in [\"app.py\", \"prompts/**\"]");
    }
    let mut patterns = Vec::new();
    for item in items {
        let pattern = item.text()?;
        if files.should_have_programs() {
            item.check(versions::matching_files(&folder, &pattern));
        }
        patterns.push(pattern);
    }
    Some(Version::Files(patterns))
}

fn read_version_variable(item: Item<'_>) -> Option<Version> {
    let name = read_variable_name(item)?;
    if names_a_secret(&name) {
        item.error(format!(
            "a version is stored with the run, and {name} seems to hold a secret; use another \
             variable"
        ));
    }
    Some(Version::Env(name))
}

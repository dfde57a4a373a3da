//! Makes a schema stand alone, by copying into its `$defs` what it refers to in other files.

use std::collections::HashSet;

use repeval_core::pointer;
use repeval_core::text::numbered;
use serde_json::{Map, Value};

use super::wrappers::unwrapped;
use crate::files::paths::{relative_to, tidy};
use crate::files::{FileError, Files};
use crate::problems::LineMistake;
use crate::records::parse_json;

const MAX_DEFINITIONS: usize = 10_000;
/// The keywords that belong to a file, and not to a definition that is copied out of it.
const FILE_KEYWORDS: &[&str] = &["$id", "$schema", "$defs", "definitions"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum BundleError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{file}:{}: {}", .mistake.line, .mistake.message)]
    NotJson { file: String, mistake: LineMistake },
    #[error("a `$ref` points at #{fragment} in {file}, where there is nothing")]
    DanglingReference { file: String, fragment: String },
    #[error("`$defs` must be an object")]
    DefinitionsNotAnObject,
    #[error("the schema refers to over {MAX_DEFINITIONS} places in other files")]
    TooManyDefinitions,
}

/// Also takes `schema` out of any wrapper. Its references are relative to the file `origin`.
pub(crate) fn bundle(schema: Value, origin: &str, files: &Files) -> Result<Value, BundleError> {
    let mut schema = unwrapped(schema);
    let root_file = tidy(origin);
    let mut bundler = Bundler {
        files,
        root_file: &root_file,
        taken_names: definition_names(&schema),
        targets: Vec::new(),
    };
    bundler.redirect(&mut schema, &root_file);

    // A definition may refer to further ones, so the list grows while it is worked through.
    let mut copied = 0;
    while let Some(target) = bundler.targets.get(copied).cloned() {
        let mut definition = target.read(files)?;
        bundler.redirect(&mut definition, &target.file);
        let definitions = definitions_of(&mut schema).ok_or(BundleError::DefinitionsNotAnObject)?;
        definitions.insert(target.name, definition);
        copied += 1;
        if copied > MAX_DEFINITIONS {
            return Err(BundleError::TooManyDefinitions);
        }
    }
    Ok(schema)
}

fn definition_names(schema: &Value) -> HashSet<String> {
    match schema["$defs"].as_object() {
        Some(definitions) => definitions.keys().cloned().collect(),
        None => HashSet::new(),
    }
}

/// The schema's `$defs`, which is added if it has none.
fn definitions_of(schema: &mut Value) -> Option<&mut Map<String, Value>> {
    let keywords = schema.as_object_mut()?;
    let definitions = keywords.entry("$defs").or_insert(Map::new().into());
    definitions.as_object_mut()
}

/// A place in another file that a `$ref` points at.
#[derive(Clone)]
struct Target {
    file: String,
    fragment: String,
    /// Its key in the root's `$defs`.
    name: String,
}

impl Target {
    fn read(&self, files: &Files) -> Result<Value, BundleError> {
        let source = files.source(&self.file)?;
        let whole = parse_json(&source.text).map_err(|mistake| BundleError::NotJson {
            file: self.file.clone(),
            mistake,
        })?;
        // The fragment may count from the schema or from its wrapper.
        let schema = unwrapped(whole.clone());
        let found = schema
            .pointer(&self.fragment)
            .or(whole.pointer(&self.fragment));
        let Some(mut definition) = found.cloned() else {
            return Err(BundleError::DanglingReference {
                file: self.file.clone(),
                fragment: self.fragment.clone(),
            });
        };
        if let Some(keywords) = definition.as_object_mut() {
            keywords.retain(|keyword, _| !FILE_KEYWORDS.contains(&keyword.as_str()));
        }
        Ok(definition)
    }
}

struct Bundler<'a> {
    files: &'a Files,
    root_file: &'a str,
    /// The keys of the root's `$defs`, with those that are still to be copied.
    taken_names: HashSet<String>,
    targets: Vec<Target>,
}

impl Bundler<'_> {
    /// Points each reference of `schema`, which lies in the file `home`, into the root.
    fn redirect(&mut self, schema: &mut Value, home: &str) {
        let paths: Vec<_> = repeval_schema::subschemas(schema)
            .into_iter()
            .filter(|subschema| subschema.schema["$ref"].is_string())
            .map(|subschema| format!("{}/$ref", subschema.path))
            .collect();
        for path in paths {
            if let Some(Value::String(reference)) = schema.pointer_mut(&path)
                && let Some(redirected) = self.within_root(reference, home)
            {
                *reference = redirected;
            }
        }
    }

    /// What `reference` becomes. `None` for one that names no file, which is left as it is.
    fn within_root(&mut self, reference: &str, home: &str) -> Option<String> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let file = if address.is_empty() {
            home.to_owned()
        } else {
            relative_to(home, &pointer::from_url(address))
        };
        if file == self.root_file {
            return Some(format!("#{fragment}"));
        }
        if !self.files.exists(&file) {
            return None;
        }
        let name = self.add_target(file, &pointer::from_url(fragment));
        Some(format!("#/$defs/{name}"))
    }

    /// Notes that the place must be copied, unless it is known, and returns its name.
    fn add_target(&mut self, file: String, fragment: &str) -> String {
        let known = self
            .targets
            .iter()
            .find(|target| target.file == file && target.fragment == fragment);
        if let Some(known) = known {
            return known.name.clone();
        }
        let name = numbered(&preferred_name(&file, fragment), '_')
            .find(|name| !self.taken_names.contains(name))
            .unwrap_or_default();
        self.taken_names.insert(name.clone());
        self.targets.push(Target {
            file,
            fragment: fragment.to_owned(),
            name: name.clone(),
        });
        name
    }
}

/// The last key of the fragment, or else the file's name up to its first dot.
fn preferred_name(file: &str, fragment: &str) -> String {
    let file_name = file.rsplit('/').next().unwrap_or_default();
    let stem = file_name.split('.').next().unwrap_or_default();
    let last_key = pointer::keys(fragment).last();
    let name = last_key.as_deref().unwrap_or(stem);
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

//! Makes a schema stand alone, by copying into its `$defs` what it refers to in other files.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use repeval_core::pointer;
use serde_json::{Map, Value};

use super::wrappers::at_fragment;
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
    #[error("the schema refers to over {MAX_DEFINITIONS} places in other files; merge the files")]
    TooManyDefinitions,
}

/// The references of `schema` are relative to the file `origin`.
pub(super) fn bundle(mut schema: Value, origin: &str, files: &Files) -> Result<Value, BundleError> {
    let root_file = tidy(origin);
    let mut bundler = Bundler {
        files,
        root_file: &root_file,
        taken_names: definition_names(&schema),
        last_ordinals: HashMap::new(),
        names: IndexMap::new(),
        parsed: HashMap::new(),
    };
    bundler.redirect(&mut schema, &root_file)?;

    // A definition may refer to further ones, so the list grows while it is worked through.
    let mut copied = 0;
    while let Some((target, name)) = bundler.names.get_index(copied) {
        let target = target.clone();
        let name = name.clone();
        let mut definition = bundler.read(&target)?;
        bundler.redirect(&mut definition, &target.file)?;
        let definitions = definitions_of(&mut schema).ok_or(BundleError::DefinitionsNotAnObject)?;
        definitions.insert(name, definition);
        copied += 1;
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
#[derive(Clone, PartialEq, Eq, Hash)]
struct Target {
    file: String,
    fragment: String,
}

struct Bundler<'a> {
    files: &'a Files,
    root_file: &'a str,
    /// The keys of the root's `$defs`, with those that are still to be copied.
    taken_names: HashSet<String>,
    /// How far each preferred name has been numbered, so that no number is tried twice.
    last_ordinals: HashMap<String, usize>,
    /// Each target's key in the root's `$defs`, in the order in which they were met.
    names: IndexMap<Target, String>,
    /// The other files, each parsed once.
    parsed: HashMap<String, Value>,
}

impl Bundler<'_> {
    fn read(&mut self, target: &Target) -> Result<Value, BundleError> {
        let found = at_fragment(self.parse(&target.file)?, &target.fragment);
        let Some(mut definition) = found.cloned() else {
            return Err(BundleError::DanglingReference {
                file: target.file.clone(),
                fragment: target.fragment.clone(),
            });
        };
        if let Some(keywords) = definition.as_object_mut() {
            keywords.retain(|keyword, _| !FILE_KEYWORDS.contains(&keyword.as_str()));
        }
        Ok(definition)
    }

    fn parse(&mut self, file: &str) -> Result<&Value, BundleError> {
        if !self.parsed.contains_key(file) {
            let source = self.files.source(file)?;
            let whole = parse_json(&source.text).map_err(|mistake| BundleError::NotJson {
                file: file.to_owned(),
                mistake,
            })?;
            self.parsed.insert(file.to_owned(), whole);
        }
        Ok(&self.parsed[file])
    }

    /// Points each reference of `schema`, which lies in the file `home`, into the root.
    fn redirect(&mut self, schema: &mut Value, home: &str) -> Result<(), BundleError> {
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
            if self.names.len() > MAX_DEFINITIONS {
                return Err(BundleError::TooManyDefinitions);
            }
        }
        Ok(())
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
        let fragment = pointer::from_url(fragment).into_owned();
        let name = self.add_target(Target { file, fragment });
        Some(format!("#/$defs/{name}"))
    }

    /// Notes that the place must be copied, unless it is known, and returns its name.
    fn add_target(&mut self, target: Target) -> String {
        if let Some(name) = self.names.get(&target) {
            return name.clone();
        }
        let name = self.take_name(&preferred_name(&target.file, &target.fragment));
        self.names.insert(target, name.clone());
        name
    }

    /// The first of `preferred`, `preferred_2`, `preferred_3`, … that is free.
    fn take_name(&mut self, preferred: &str) -> String {
        let ordinal = self.last_ordinals.entry(preferred.to_owned()).or_insert(1);
        let mut name = preferred.to_owned();
        while !self.taken_names.insert(name.clone()) {
            *ordinal += 1;
            name = format!("{preferred}_{ordinal}");
        }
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

//! Turns a schema as tools write it into one that stands alone: out of its wrapper, with the files that it refers to.

use repeval_core::pointer;
use repeval_core::text::numbered;
use serde_json::{Map, Value};

use crate::files::{Files, relative_to, tidy};
use crate::records::parse_json;

/// The keys under which a request, a response format or a tool holds what is inside it.
const WRAPPERS: [&str; 11] = [
    "response_format",
    "output_config",
    "text",
    "format",
    "json_schema",
    "schema",
    "tools",
    "function",
    "parameters",
    "input_schema",
    "inputSchema",
];
const MAX_DEFINITIONS: usize = 10_000;

/// `origin` is the file that relative references start from.
pub(crate) fn bundle(schema: Value, origin: &str, files: &Files) -> Result<Value, String> {
    let mut schema = unwrapped(schema);
    let taken = schema["$defs"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .cloned()
        .collect();
    let mut bundler = Bundler {
        files,
        root: tidy(origin),
        taken,
        targets: Vec::new(),
    };
    bundler.redirect(&mut schema, &tidy(origin));
    let mut next = 0;
    while let Some(Target {
        file,
        fragment,
        name,
    }) = bundler.targets.get(next).cloned()
    {
        let whole = parse_json(&files.source(&file)?.text)
            .map_err(|(line, message)| format!("{file}:{line}: {message}"))?;
        let mut definition = unwrapped(whole.clone())
            .pointer(&fragment)
            .or(whole.pointer(&fragment))
            .cloned()
            .ok_or_else(|| {
                format!("a `$ref` points at #{fragment} in {file}, where there is nothing")
            })?;
        definition.as_object_mut().into_iter().for_each(|keywords| {
            keywords.retain(|key, _| {
                !["$id", "$schema", "$defs", "definitions"].contains(&key.as_str())
            })
        });
        bundler.redirect(&mut definition, &file);
        let definitions = schema
            .as_object_mut()
            .map(|root| root.entry("$defs").or_insert(Map::new().into()));
        definitions
            .and_then(Value::as_object_mut)
            .ok_or("`$defs` must be an object")?
            .insert(name, definition);
        next += 1;
        if next > MAX_DEFINITIONS {
            return Err(format!(
                "the schema refers to over {MAX_DEFINITIONS} places in other files"
            ));
        }
    }
    Ok(schema)
}

fn unwrapped(value: Value) -> Value {
    let is_wrapper_type = |kind: &Value| kind == "json_schema" || kind == "function";
    let is_schema = value.get("type").is_some_and(|kind| !is_wrapper_type(kind))
        || [
            "properties",
            "items",
            "$ref",
            "$schema",
            "anyOf",
            "oneOf",
            "allOf",
        ]
        .iter()
        .any(|key| value.get(key).is_some());
    let inner = match &value {
        Value::Array(only) if only.len() == 1 => only.first(),
        _ if is_schema => None,
        _ => WRAPPERS.iter().find_map(|key| {
            value
                .get(key)
                .filter(|inner| inner.is_object() || inner.is_array())
        }),
    };
    inner.cloned().map_or(value, unwrapped)
}

#[derive(Clone)]
struct Target {
    file: String,
    fragment: String,
    /// Its key in the root's `$defs`.
    name: String,
}

struct Bundler<'a> {
    files: &'a Files,
    root: String,
    taken: std::collections::HashSet<String>,
    targets: Vec<Target>,
}

impl Bundler<'_> {
    /// Points each reference of `schema`, which lies in the file `home`, into the root. One that names no file is left.
    fn redirect(&mut self, schema: &mut Value, home: &str) {
        let reference = |(path, schema): (String, &Value)| {
            Some((format!("{path}/$ref"), schema["$ref"].as_str()?.to_owned()))
        };
        let references: Vec<_> = repeval_schema::subschemas(schema)
            .into_iter()
            .filter_map(reference)
            .collect();
        for (path, reference) in references {
            let (file, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
            let file = if file.is_empty() {
                home.to_owned()
            } else {
                relative_to(home, &pointer::from_url(file))
            };
            let target = match file == self.root {
                true => format!("#{fragment}"),
                false if self.files.exists(&file) => {
                    format!("#/$defs/{}", self.name(file, &pointer::from_url(fragment)))
                }
                false => continue,
            };
            schema
                .pointer_mut(&path)
                .into_iter()
                .for_each(|place| *place = target.as_str().into());
        }
    }

    fn name(&mut self, file: String, fragment: &str) -> String {
        if let Some(known) = self
            .targets
            .iter()
            .find(|known| known.file == file && known.fragment == fragment)
        {
            return known.name.clone();
        }
        let of_file = || {
            file.rsplit('/')
                .next()
                .and_then(|name| name.split('.').next())
                .unwrap_or_default()
                .to_owned()
        };
        let stem = pointer::keys(fragment)
            .last()
            .unwrap_or_else(of_file)
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = numbered(&stem, '_')
            .find(|name| self.taken.insert(name.clone()))
            .unwrap_or_default();
        self.targets.push(Target {
            file,
            fragment: fragment.to_owned(),
            name: name.clone(),
        });
        name
    }
}

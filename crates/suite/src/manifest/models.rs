//! The table of one model, in `[models]` or under a verifier's `[judge]`.

use indexmap::IndexMap;
use repeval_core::{HeaderValue, Limits, Model, Price, Provider};
use serde_json::{Number, Value};

use crate::files::Files;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "platform",
    "provider",
    "model",
    "base_url",
    "api_key_env",
    "api_version",
    "headers",
    "upstream",
    "price",
    "params",
    "temperature",
    "max_output_tokens",
    "force_tool",
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
];

/// Request fields that the harness controls, as pointers into `params`.
const RESERVED_PARAMS: &[&str] = &[
    "/model",
    "/messages",
    "/input",
    "/instructions",
    "/system",
    "/contents",
    "/systemInstruction",
    "/temperature",
    "/max_tokens",
    "/max_completion_tokens",
    "/max_output_tokens",
    "/n",
    "/stream",
    "/tools",
    "/tool_choice",
    "/toolConfig",
    "/functions",
    "/response_format",
    "/output_format",
    "/text/format",
    "/output_config/format",
    "/generation_config",
    "/generationConfig/temperature",
    "/generationConfig/maxOutputTokens",
    "/generationConfig/candidateCount",
    "/generationConfig/responseMimeType",
    "/generationConfig/responseSchema",
    "/generationConfig/responseJsonSchema",
    "/generationConfig/responseFormat",
    "/provider/only",
    "/models",
    "/background",
    "/previous_response_id",
];

/// A header whose name ends in one of these is taken to hold a secret.
const SECRET_HEADER_ENDINGS: &[&str] = &[
    "authorization",
    "api-key",
    "apikey",
    "api_key",
    "-token",
    "secret",
    "cookie",
];

const MAX_OUTPUT_TOKENS: u32 = 10_000_000;
const MAX_TEMPERATURE: f64 = 2.0;

/// The settings that the top of the manifest may give for all models.
#[derive(Clone)]
pub(crate) struct Sampling {
    /// `None` leaves it out of the request.
    temperature: Option<Number>,
    max_output_tokens: u32,
}

impl Default for Sampling {
    fn default() -> Self {
        let model = Model::new("", Provider::OpenaiCompatible, "");
        Self {
            temperature: model.temperature,
            max_output_tokens: model.max_output_tokens,
        }
    }
}

impl Sampling {
    pub(super) fn overridden_by(&self, table: &Table<'_>) -> Self {
        let mut sampling = self.clone();
        if let Some(item) = table.get("temperature") {
            if item.as_str() == Some("omit") {
                sampling.temperature = None;
            } else if let Some(temperature) = read_temperature(item) {
                sampling.temperature = Some(temperature);
            }
        }
        if let Some(tokens) = table.integer("max_output_tokens", 1..=MAX_OUTPUT_TOKENS) {
            sampling.max_output_tokens = tokens;
        }
        sampling
    }

    pub(super) fn apply_to(&self, model: &mut Model) {
        model.temperature = self.temperature.clone();
        model.max_output_tokens = self.max_output_tokens;
    }
}

pub(crate) fn read(item: Item<'_>, files: &Files, inherited: &Sampling) -> Option<Model> {
    let table = item.table(KEYS)?;
    let provider = table.require("provider").and_then(Item::word);
    let id = table.require("model").and_then(Item::text);

    // Stand-ins let the other keys be checked too. A gateway refuses few of them.
    let defaults = Model::new(
        item.name,
        provider.unwrap_or(Provider::Openrouter),
        id.as_deref().unwrap_or_default(),
    );
    let mut model = Model {
        base_url: table.get("base_url").and_then(read_base_url),
        api_key_env: table.get("api_key_env").and_then(read_variable_name),
        api_version: table.text("api_version").or(defaults.api_version),
        headers: read_headers(&table),
        upstream: table.text("upstream"),
        platform: table.word("platform").or(defaults.platform),
        price: table.get("price").and_then(read_price).or(defaults.price),
        params: table.object("params"),
        force_tool: table.flag("force_tool").unwrap_or(defaults.force_tool),
        concurrency: table.integer("concurrency", 1..=Limits::MAX_CONCURRENCY),
        requests_per_minute: table.integer("requests_per_minute", 1..=u32::MAX),
        tokens_per_minute: table.integer("tokens_per_minute", 1..=u32::MAX),
        ..defaults
    };
    inherited.overridden_by(&table).apply_to(&mut model);
    refuse_idle_keys(&table, model.provider);
    refuse_reserved_params(&table, &model);
    if provider.is_none() || id.is_none() {
        return None;
    }

    // The embedded model may be named by a folder of weights, relative to the suite.
    let weights = files.folder().join(&model.model);
    if model.provider == Provider::Local && weights.is_dir() {
        model.model = weights.to_string_lossy().into_owned();
    }
    Some(model)
}

/// A setting that would be dropped is refused instead.
fn refuse_idle_keys(table: &Table<'_>, provider: Provider) {
    let has_versions = matches!(provider, Provider::Anthropic | Provider::Azure);
    let is_remote = provider != Provider::Local;
    for (key, applies) in [
        ("upstream", provider.dialect().is_gateway),
        ("api_version", has_versions),
        ("base_url", is_remote),
        ("api_key_env", is_remote),
        ("headers", is_remote),
        ("params", is_remote),
    ] {
        if !applies && let Some(item) = table.get(key) {
            item.error(format!(
                "`{key}` has no meaning for the provider `{provider}`; remove it"
            ));
        }
    }
}

fn refuse_reserved_params(table: &Table<'_>, model: &Model) {
    let Some(item) = table.get("params") else {
        return;
    };
    let params = Value::Object(model.params.clone());
    for reserved in RESERVED_PARAMS {
        if overwrites(&params, reserved) {
            let field = reserved.trim_start_matches('/').replace('/', ".");
            item.error(format!(
                "`params` may not set `{field}`, which the harness controls; use the suite's own \
                 key for it"
            ));
        }
    }
}

/// Whether `params` sets the field at `pointer`, or replaces the object that holds it.
fn overwrites(params: &Value, pointer: &str) -> bool {
    let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
    let replaces_parent = params
        .pointer(parent)
        .is_some_and(|parent| !parent.is_object());
    replaces_parent || params.pointer(pointer).is_some()
}

fn read_temperature(item: Item<'_>) -> Option<Number> {
    let value = item.json();
    let float = value.as_f64();
    if !float.is_some_and(|float| (0.0..=MAX_TEMPERATURE).contains(&float)) {
        item.error("`temperature` must be a number from 0 to 2, or \"omit\"");
        return None;
    }
    // `0.0` and `0` are one setting, and must give trials one identity.
    if float == Some(0.0) {
        return Some(0.into());
    }
    value.as_number().cloned()
}

fn read_base_url(item: Item<'_>) -> Option<String> {
    let url = item.text()?;
    let after_scheme = url.strip_prefix("http://").or(url.strip_prefix("https://"));
    let Some(address) = after_scheme.filter(|address| !address.is_empty()) else {
        item.error(
            "`base_url` must start with http:// or https://, as in \"http://localhost:8080/v1\"",
        );
        return None;
    };
    let host = address.split('/').next().unwrap_or_default();
    if host.contains('@') || address.contains('?') {
        item.error(
            "`base_url` is stored with the run, so it may hold no password and no query; use \
             `api_key_env`",
        );
        return None;
    }
    Some(url.trim_end_matches('/').to_owned())
}

fn read_variable_name(item: Item<'_>) -> Option<String> {
    let name = item.text()?;
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        // The message leaves the value out: it may be a key that was pasted in by mistake.
        item.error(format!(
            "`{}` must be the name of a variable, such as MY_API_KEY, not its value",
            item.name
        ));
        return None;
    }
    Some(name)
}

fn read_headers(model: &Table<'_>) -> IndexMap<String, HeaderValue> {
    let mut headers = IndexMap::new();
    for item in model.entries("headers") {
        if let Some(value) = read_header(item) {
            headers.insert(item.name.to_owned(), value);
        }
    }
    headers
}

fn read_header(item: Item<'_>) -> Option<HeaderValue> {
    if item.is_table() {
        let variable = item.table(&["env"])?.require("env")?;
        return read_variable_name(variable).map(HeaderValue::Env);
    }
    let name = item.name.to_lowercase();
    let holds_a_secret = SECRET_HEADER_ENDINGS
        .iter()
        .any(|ending| name.ends_with(ending));
    if holds_a_secret {
        item.error(format!(
            "the manifest is stored with the run, so write `{}` as {{ env = \"NAME\" }}",
            item.name
        ));
        return None;
    }
    item.text().map(HeaderValue::Text)
}

fn read_price(item: Item<'_>) -> Option<Price> {
    let table = item.table(&["input", "output", "cache_read", "cache_write"])?;
    let input = table.require("input").and_then(Item::usd);
    let output = table.require("output").and_then(Item::usd);
    let cache_read = table.get("cache_read").and_then(Item::usd);
    let cache_write = table.get("cache_write").and_then(Item::usd);
    Some(Price {
        input: input?,
        output: output?,
        cache_read,
        cache_write,
    })
}

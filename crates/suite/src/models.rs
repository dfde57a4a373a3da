//! `[models]` and `--model`.

use repeval_core::text::choose_from;
use repeval_core::{HeaderValue, Limits, Model, Price, Provider, Word};
use serde_json::{Number, Value};

use crate::Options;
use crate::files::Files;
use crate::problem::Place;
use crate::toml_items::{Item, Table};

const KEYS: [&str; 16] = [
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
const RESERVED: [&str; 33] = [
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

const MAX_OUTPUT_TOKENS: u32 = 10_000_000;

/// The models to run: those that `--model` names, or else all that the manifest has.
pub(crate) fn read(root: &Table<'_>, files: &Files, options: &Options) -> Vec<Model> {
    let mut defaults = Model::new("", Provider::OpenaiCompatible, "");
    read_sampling(root, &mut defaults);
    let with_defaults = |model: Model| Model {
        temperature: defaults.temperature.clone(),
        max_output_tokens: defaults.max_output_tokens,
        ..model
    };
    let items = root.entries("models");
    let declared: Vec<_> = items
        .iter()
        .filter_map(|item| read_one(*item, files, &with_defaults))
        .collect();

    let flag = Place::file("--model");
    let mut chosen = if options.models.is_empty() {
        declared.clone()
    } else {
        Vec::new()
    };
    for name in &options.models {
        let model = match declared.iter().find(|model| model.name == *name) {
            _ if chosen.iter().any(|model| model.name == *name) => continue,
            Some(model) => Ok(model.clone()),
            None if items.iter().any(|item| item.name == name) => continue,
            None if name.contains('/') => parse_model_flag(name).map(with_defaults),
            None => Err(format!(
                "the suite has no model `{name}` ({}); name another as PROVIDER/MODEL, as in ollama/llama3.2",
                choose_from(name, items.iter().map(|item| item.name))
            )),
        };
        chosen.extend(root.item.log.check(&flag, model));
    }
    for model in chosen
        .iter()
        .filter(|model| model.provider == Provider::Local && !model.has_zero_temperature())
    {
        root.item.error(format!(
            "the embedded model `{}` decodes greedily, so its temperature must be 0",
            model.name
        ));
    }
    chosen
}

/// `PROVIDER/MODEL`, with every setting at its default.
pub fn parse_model_flag(text: &str) -> Result<Model, String> {
    let (provider, id) = text
        .split_once('/')
        .filter(|(_, id)| !id.is_empty())
        .ok_or_else(|| format!("`{text}` is not PROVIDER/MODEL, as in openai/gpt-4.1-mini"))?;
    Ok(Model::new(text, Provider::parse_or_hint(provider)?, id))
}

fn read_sampling(table: &Table<'_>, model: &mut Model) {
    if let Some(item) = table.get("temperature") {
        let in_range = |number: &&Number| {
            number
                .as_f64()
                .is_some_and(|number| (0.0..=2.0).contains(&number))
        };
        match item.json().as_number().filter(in_range) {
            _ if item.as_str() == Some("omit") => model.temperature = None,
            // `0.0` and `0` are one setting, and must give trials one identity.
            Some(zero) if zero.as_f64() == Some(0.0) => model.temperature = Some(0.into()),
            Some(number) => model.temperature = Some(number.clone()),
            None => item.error("`temperature` must be a number from 0 to 2, or \"omit\""),
        }
    }
    model.max_output_tokens = table
        .integer("max_output_tokens", 1..=MAX_OUTPUT_TOKENS)
        .unwrap_or(model.max_output_tokens);
}

pub(crate) fn read_one(
    item: Item<'_>,
    files: &Files,
    with_defaults: &dyn Fn(Model) -> Model,
) -> Option<Model> {
    let table = item.table(&KEYS)?;
    let provider = table.require("provider").and_then(Item::word);
    let id = table.require("model").and_then(Item::text);
    let base = with_defaults(Model::new(
        item.name,
        provider.unwrap_or(Provider::Openrouter),
        id.as_deref().unwrap_or_default(),
    ));
    let mut model = Model {
        base_url: table.get("base_url").and_then(base_url),
        api_key_env: table.get("api_key_env").and_then(variable_name),
        api_version: table.text("api_version").or(base.api_version),
        headers: table
            .entries("headers")
            .into_iter()
            .filter_map(|item| Some((item.name.to_owned(), header(item)?)))
            .collect(),
        upstream: table.text("upstream"),
        platform: table.get("platform").and_then(Item::word).or(base.platform),
        price: table.get("price").and_then(price).or(base.price),
        params: table.object("params"),
        force_tool: table.flag("force_tool").unwrap_or(base.force_tool),
        concurrency: table.integer("concurrency", 1..=Limits::MAX_CONCURRENCY),
        requests_per_minute: table.integer("requests_per_minute", 1..=u32::MAX),
        tokens_per_minute: table.integer("tokens_per_minute", 1..=u32::MAX),
        ..base
    };
    read_sampling(&table, &mut model);
    check_keys_apply(&table, &model);
    let folder = files.folder().join(&model.model);
    if model.provider == Provider::Local && folder.is_dir() {
        model.model = folder.to_string_lossy().into_owned();
    }
    provider.and(id).map(|_| model)
}

/// A setting that would be dropped is refused instead.
fn check_keys_apply(table: &Table<'_>, model: &Model) {
    let applies = |key: &str| match key {
        "upstream" => model.provider.dialect().is_gateway,
        "api_version" => matches!(model.provider, Provider::Anthropic | Provider::Azure),
        _ => model.provider != Provider::Local,
    };
    for key in [
        "upstream",
        "api_version",
        "base_url",
        "api_key_env",
        "headers",
        "params",
    ] {
        if let Some(item) = table.get(key).filter(|_| !applies(key)) {
            item.error(format!(
                "`{key}` has no meaning for the provider `{}`; remove it",
                model.provider
            ));
        }
    }
    let params = Value::Object(model.params.clone());
    for reserved in RESERVED {
        let parent = reserved.rsplit_once('/').map_or("", |(parent, _)| parent);
        let is_set = params.pointer(reserved).is_some()
            || params
                .pointer(parent)
                .is_some_and(|parent| !parent.is_object());
        if let Some(item) = table.get("params").filter(|_| is_set) {
            let field = reserved[1..].replace('/', ".");
            item.error(format!(
                "`params` may not set `{field}`, which the harness controls; use the suite's own key for it"
            ));
        }
    }
}

fn base_url(item: Item<'_>) -> Option<String> {
    let url = item.text()?;
    let rest = url
        .strip_prefix("http://")
        .or_else(|| url.strip_prefix("https://"))
        .filter(|rest| !rest.is_empty());
    item.check(match rest {
        None => Err("`base_url` must start with http:// or https://, as in \"http://localhost:8080/v1\"".to_owned()),
        Some(rest) if rest.contains('?') || rest.split('/').next().is_some_and(|host| host.contains('@')) => {
            Err("`base_url` is stored with the run, so it may hold no password and no query; use `api_key_env`"
                .to_owned())
        }
        Some(_) => Ok(url.trim_end_matches('/').to_owned()),
    })
}

/// The message leaves the value out: it may be a key that was pasted in by mistake.
fn variable_name(item: Item<'_>) -> Option<String> {
    let name = item.text()?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    item.check(is_name.then_some(name).ok_or_else(|| {
        format!(
            "`{}` must be the name of a variable, such as MY_API_KEY, not its value",
            item.name
        )
    }))
}

fn header(item: Item<'_>) -> Option<HeaderValue> {
    if item.is_table() {
        return variable_name(item.table(&["env"])?.require("env")?).map(HeaderValue::Env);
    }
    let name = item.name.to_lowercase();
    if [
        "authorization",
        "api-key",
        "apikey",
        "api_key",
        "-token",
        "secret",
        "cookie",
    ]
    .iter()
    .any(|word| name.ends_with(word))
    {
        item.error(format!(
            "the manifest is stored with the run, so write `{}` as {{ env = \"NAME\" }}",
            item.name
        ));
        return None;
    }
    item.text().map(HeaderValue::Text)
}

fn price(item: Item<'_>) -> Option<Price> {
    let table = item.table(&["input", "output", "cache_read", "cache_write"])?;
    let (input, output) = (
        table.require("input").and_then(Item::usd),
        table.require("output").and_then(Item::usd),
    );
    let optional = |key| table.get(key).and_then(Item::usd);
    Some(Price {
        cache_read: optional("cache_read"),
        cache_write: optional("cache_write"),
        input: input?,
        output: output?,
    })
}

//! The table of one model, in `[models]` or under a verifier's `[judge]`.

use indexmap::IndexMap;
use repeval_core::{Cloud, Entry, HeaderValue, Limits, Model, Price, Provider, Sampling, Word};

use super::list_prices::with_list_price;
use super::{application, sampling, tags};
use crate::files::Files;
use crate::templates::ServiceTemplates;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "platform",
    "provider",
    "model",
    "base_url",
    "region",
    "api_key_env",
    "api_version",
    "headers",
    "upstream",
    "price",
    "params",
    "temperature",
    "max_output_tokens",
    "stream",
    "force_tool",
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
];
/// What only the suite's own models take, since a judge has neither repeats nor rows.
const CELL_KEYS: &[&str] = &["sample_seed", "tags"];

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

/// `inherited` is what the top of the manifest gives.
pub(super) fn read(item: Item<'_>, files: &Files, inherited: &Sampling) -> Option<Model> {
    let table = item.table(&[KEYS, CELL_KEYS, application::KEYS].concat())?;
    read_table(&table, files, inherited)
}

pub(crate) fn read_for_judge(item: Item<'_>, files: &Files) -> Option<Model> {
    let table = item.table(KEYS)?;
    if let Some(provider) = table.get("provider")
        && provider
            .as_str()
            .and_then(Provider::parse)
            .is_some_and(Provider::is_application)
    {
        provider
            .error("a judge is a model; to judge by a program, use the verifier's [[commands]]");
        return None;
    }
    read_table(&table, files, &Sampling::default())
}

fn read_table(table: &Table<'_>, files: &Files, inherited: &Sampling) -> Option<Model> {
    let provider: Option<Provider> = table.require("provider").and_then(Item::word);
    let own_provider = provider.filter(|provider| provider.is_application());
    let application = own_provider.and_then(|provider| application::read(table, provider, files));
    let id = match own_provider {
        Some(_) => application.as_ref().map(|own| own.entry.title()),
        None => table.require("model").and_then(Item::text),
    };

    // Stand-ins let the other keys be checked too.
    let defaults = Model::new(
        table.item.name,
        provider.unwrap_or(Provider::Openrouter),
        id.as_deref().unwrap_or_default(),
    )
    .with_sampling(inherited.clone().changed_by(&sampling::read(table)));
    let mut model = Model {
        base_url: table.get("base_url").and_then(read_base_url),
        region: table
            .get("region")
            .and_then(|item| read_region(item, defaults.provider)),
        api_key_env: table.get("api_key_env").and_then(read_variable_name),
        api_version: table.text("api_version").or(defaults.api_version),
        headers: read_headers(table),
        upstream: table.text("upstream"),
        platform: table.word("platform").or(defaults.platform),
        price: table.get("price").and_then(read_price).or(defaults.price),
        force_tool: table.flag("force_tool").unwrap_or(defaults.force_tool),
        concurrency: table.integer("concurrency", 1..=Limits::MAX_CONCURRENCY),
        requests_per_minute: table.integer("requests_per_minute", 1..=u32::MAX),
        tokens_per_minute: table.integer("tokens_per_minute", 1..=u32::MAX),
        tags: tags::read(table),
        application,
        ..defaults
    };
    if provider.is_some() {
        refuse_idle_keys(table, &model);
    }
    if provider.is_none() || id.is_none() {
        return None;
    }

    if let Some(Entry::Http(service)) = model.application.as_ref().map(|own| &own.entry) {
        model.base_url = Some(application::origin_of(&service.url).to_owned());
        table
            .item
            .check(ServiceTemplates::compile(service, &model.headers));
    }

    // The embedded model may be named by a folder of weights, relative to the suite.
    let weights = files.folder().join(&model.model);
    if model.provider == Provider::Local && weights.is_dir() {
        model.model = weights.to_string_lossy().into_owned();
    }
    Some(with_list_price(model))
}

/// A setting that would be dropped is refused instead.
fn refuse_idle_keys(table: &Table<'_>, model: &Model) {
    let provider = model.provider;
    let has_versions = matches!(provider, Provider::Anthropic | Provider::Azure);
    let is_model = !provider.is_application();
    let is_remote_model = is_model && provider != Provider::Local;
    let is_over_http = is_remote_model || provider == Provider::Http;
    let of_models = [
        ("model", is_model),
        ("upstream", model.dialect().is_gateway),
        ("region", Cloud::of(provider).is_some()),
        ("api_version", has_versions),
        ("base_url", is_remote_model),
        ("api_key_env", is_over_http),
        ("headers", is_over_http),
        ("params", is_remote_model),
        ("stream", provider.can_stream()),
        ("force_tool", is_model),
    ];
    let of_applications = application::KEYS
        .iter()
        .map(|key| (*key, application::applies(key, provider)));
    for (key, applies) in of_models.into_iter().chain(of_applications) {
        if !applies && let Some(item) = table.get(key) {
            item.error(format!(
                "`{key}` has no meaning for the provider `{provider}`; remove it"
            ));
        }
    }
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

fn read_region(item: Item<'_>, provider: Provider) -> Option<String> {
    let region = item.text()?;
    let cloud = Cloud::of(provider)?;
    if cloud.host(&region).is_none() {
        let example = cloud.example_region();
        item.error(format!(
            "`region` must be the name of a region of `{provider}`, such as \"{example}\""
        ));
        return None;
    }
    Some(region)
}

pub(super) fn read_variable_name(item: Item<'_>) -> Option<String> {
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

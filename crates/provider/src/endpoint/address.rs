//! Chooses a model's base URL, says whether it may be sent secrets, and derives a call's URL.

use std::net::IpAddr;

use repeval_core::{Api, Cloud, Model, Provider};
use reqwest::Url;
use secrecy::ExposeSecret;

use super::access::Access;
use super::cloud;
use super::error::{BaseUrlError, SetupErrorKind};

/// The first there is of: the model's own, the variable's, the region's, the run's earlier one, the
/// vendor's.
pub(super) fn choose_base_url(
    model: &Model,
    access: &Access,
    earlier: Option<&str>,
) -> Result<Url, SetupErrorKind> {
    let dialect = model.dialect();
    let mut named = declared_base_url(model).or_else(|| base_url_from_variable(model, access));
    if named.is_none() {
        named = cloud::regional_base_url(model, access)?;
    }
    let Some(chosen) = named.as_deref().or(earlier).or(dialect.base_url) else {
        return Err(match Cloud::of(model.provider) {
            Some(cloud) => SetupErrorKind::NoRegion(cloud),
            None => SetupErrorKind::NoAddress {
                variable: dialect.base_url_env,
            },
        });
    };
    Ok(parse_base_url(chosen)?)
}

pub(super) fn parse_base_url(text: &str) -> Result<Url, BaseUrlError> {
    let url = Url::parse(text).map_err(|_| BaseUrlError::NotHttp)?;
    if !matches!(url.scheme(), "http" | "https") || !url.has_host() {
        return Err(BaseUrlError::NotHttp);
    }
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(BaseUrlError::MayHoldSecret);
    }
    Ok(url)
}

/// Secrets may go to this machine, to the vendor, and to a host that the user named. A suite or a
/// run file may be a stranger's, so its word is not enough.
pub(super) fn is_trusted(base_url: &Url, model: &Model, access: &Access) -> bool {
    let has_origin_of =
        |other: &str| Url::parse(other).is_ok_and(|other| other.origin() == base_url.origin());
    let vendors = model.dialect().base_url;
    let users = base_url_from_variable(model, access);
    is_loopback(base_url)
        || vendors.is_some_and(has_origin_of)
        || cloud::region_of(base_url, model).is_some()
        || users.as_deref().is_some_and(has_origin_of)
        || access.allows(host(base_url))
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = host(url);
    // An IPv6 address stands in brackets.
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

pub(super) fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}

/// Where a single call is posted.
pub(super) fn call_url(
    base_url: &Url,
    model: &Model,
    access: &Access,
) -> Result<Url, SetupErrorKind> {
    if model.provider == Provider::Vertex {
        return cloud::vertex_url(base_url, model, access);
    }
    let azure_version = classic_azure_version(model);
    let ends_in_v1 = base_url.path().trim_end_matches('/').ends_with("/v1");
    let mut url = match model.dialect().api {
        // The deployment takes the place of the base URL's `v1`.
        Api::Chat if azure_version.is_some() => {
            let path = ["deployments", &model.model, "chat", "completions"];
            below(&parent(base_url), &path)
        }
        Api::Chat => below(base_url, &["chat", "completions"]),
        Api::Responses => below(base_url, &["responses"]),
        Api::Anthropic if ends_in_v1 => below(base_url, &["messages"]),
        Api::Anthropic => below(base_url, &["v1", "messages"]),
        Api::Gemini => {
            let name = model.model.trim_start_matches("models/");
            below(base_url, &["models", &format!("{name}:generateContent")])
        }
        Api::Converse => cloud::bedrock_url(base_url, model),
    };
    if let Some(version) = azure_version {
        url.query_pairs_mut().append_pair("api-version", version);
    }
    Ok(url)
}

/// Only Google streams at another address than that of a plain call.
pub(super) fn stream_url(call_url: &Url) -> Url {
    let mut url = call_url.clone();
    if let Some(model) = call_url.path().strip_suffix(":generateContent") {
        url.set_path(&format!("{model}:streamGenerateContent"));
        url.query_pairs_mut().append_pair("alt", "sse");
    } else if let Some(model) = call_url.path().strip_suffix(":rawPredict") {
        url.set_path(&format!("{model}:streamRawPredict"));
    }
    url
}

pub(super) fn below(base_url: &Url, segments: &[&str]) -> Url {
    let mut url = base_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

pub(super) fn parent(base_url: &Url) -> Url {
    let mut url = base_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().pop();
    }
    url
}

/// On Azure, an `api_version` chooses the classic API, which has a path for each deployment.
fn classic_azure_version(model: &Model) -> Option<&str> {
    match model.provider {
        Provider::Azure => model.api_version.as_deref(),
        _ => None,
    }
}

fn declared_base_url(model: &Model) -> Option<String> {
    let declared = model.base_url.as_deref()?;
    Some(match model.provider {
        Provider::Azure => with_suffix(declared, model),
        _ => declared.to_owned(),
    })
}

fn base_url_from_variable(model: &Model, access: &Access) -> Option<String> {
    let value = access.variable(model.dialect().base_url_env)?;
    Some(with_suffix(value.expose_secret(), model))
}

/// Adds what the vendor's own tools leave off a base URL, unless it is there.
fn with_suffix(base_url: &str, model: &Model) -> String {
    let suffix = model.dialect().base_url_suffix;
    let base_url = base_url.trim_end_matches('/');
    if base_url.ends_with(suffix) || base_url.ends_with("/v1") {
        return base_url.to_owned();
    }
    format!("{base_url}{suffix}")
}

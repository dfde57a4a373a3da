//! The addresses of Bedrock and Vertex, which have a region, and for Vertex a project.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use repeval_core::{Api, Cloud, Model};
use reqwest::Url;

use super::access::Access;
use super::address::{below, host, parent};
use super::error::SetupErrorKind;

const PROJECT_ENV: &str = "GOOGLE_CLOUD_PROJECT";
const DEFAULT_VERTEX_REGION: &str = "global";
const VERTEX_VERSIONS: [&str; 2] = ["/v1", "/v1beta1"];
/// AWS escapes all but these in a model's id, which may be an ARN.
const ESCAPED_BY_AWS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// `None` if the provider has no regions, or none is named.
pub(super) fn regional_base_url(
    model: &Model,
    access: &Access,
) -> Result<Option<String>, SetupErrorKind> {
    let Some(cloud) = Cloud::of(model.provider) else {
        return Ok(None);
    };
    let Some((source, region)) = named_region(cloud, model, access) else {
        return Ok(None);
    };
    let host = cloud.host(region).ok_or(SetupErrorKind::BadRegion {
        named_in: source,
        cloud,
    })?;
    Ok(Some(format!("https://{host}")))
}

/// `None` unless `base_url` is one of the cloud's own addresses.
pub(super) fn region_of<'a>(base_url: &'a Url, model: &Model) -> Option<&'a str> {
    if base_url.scheme() != "https" || base_url.port().is_some() {
        return None;
    }
    Cloud::of(model.provider)?.region_at(host(base_url))
}

pub(super) fn bedrock_url(base_url: &Url, model: &Model) -> Url {
    let base_path = base_url.path().trim_end_matches('/');
    let id = utf8_percent_encode(&model.model, ESCAPED_BY_AWS);
    let mut url = base_url.clone();
    url.set_path(&format!("{base_path}/model/{id}/converse"));
    url
}

/// The project is the user's alone to choose, since it pays. It is not stored with the run.
pub(super) fn vertex_url(
    base_url: &Url,
    model: &Model,
    access: &Access,
) -> Result<Url, SetupErrorKind> {
    let Some((_, project)) = access.first_of(&[PROJECT_ENV]) else {
        return Err(SetupErrorKind::VariableNotSet {
            variables: vec![PROJECT_ENV.to_owned()],
        });
    };
    let named = named_region(Cloud::Vertex, model, access).map(|(_, region)| region);
    let region = region_of(base_url, model).or(named);
    let region = region.unwrap_or(DEFAULT_VERTEX_REGION);
    let (version, publisher, method) = match model.dialect().api {
        Api::Anthropic => ("v1", "anthropic", "rawPredict"),
        _ => ("v1beta1", "google", "generateContent"),
    };

    let base_path = base_url.path().trim_end_matches('/');
    let has_version = VERTEX_VERSIONS.iter().any(|end| base_path.ends_with(end));
    let root = if has_version {
        parent(base_url)
    } else {
        base_url.clone()
    };
    let place = below(&root, &[version, "projects", project, "locations", region]);
    let call = format!("{}:{method}", model.model);
    Ok(below(&place, &["publishers", publisher, "models", &call]))
}

/// Where the region is named, and the region.
fn named_region<'a>(
    cloud: Cloud,
    model: &'a Model,
    access: &'a Access,
) -> Option<(&'static str, &'a str)> {
    match &model.region {
        Some(region) => Some(("`region`", region)),
        None => access.first_of(cloud.region_envs()),
    }
}

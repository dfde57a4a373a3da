//! Puts together the headers of a model's calls, and notes which secrets are in them.

use repeval_core::{Api, Auth, HeaderValue as Declared, Model};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::ExposeSecret;

use super::access::Access;
use super::address::is_loopback;
use super::error::SetupErrorKind;
use crate::Redactor;

#[derive(Default)]
pub(super) struct Headers {
    pub(super) map: HeaderMap,
    pub(super) redactor: Redactor,
    /// The variable that the key came from.
    pub(super) key_variable: Option<String>,
    /// Every variable whose value is in `map`.
    pub(super) secret_variables: Vec<String>,
}

/// A header that carries the value of a variable.
struct SecretHeader<'a> {
    name: &'a str,
    /// What stands before the value.
    prefix: &'a str,
}

impl Headers {
    /// Of two headers with one name, the one that is set later wins.
    pub(super) fn new(
        model: &Model,
        access: &Access,
        base_url: &Url,
    ) -> Result<Self, SetupErrorKind> {
        let mut headers = Self::default();
        headers.set_protocol_headers(model)?;
        let key_variable = find_key_variable(model, access, base_url)?;
        for (name, declared) in &model.headers {
            if let Declared::Text(value) = declared {
                headers.set(name, value)?;
            }
        }
        if let Some(variable) = key_variable {
            headers.set_secret(key_header(model), variable, access)?;
            headers.key_variable = Some(variable.to_owned());
        }
        for (name, declared) in &model.headers {
            if let Declared::Env(variable) = declared {
                headers.set_secret(SecretHeader { name, prefix: "" }, variable, access)?;
            }
        }
        Ok(headers)
    }

    fn set_protocol_headers(&mut self, model: &Model) -> Result<(), SetupErrorKind> {
        let dialect = model.provider.dialect();
        self.set("content-type", "application/json")?;
        for (name, value) in dialect.headers {
            self.set(name, value)?;
        }
        if dialect.api == Api::Anthropic
            && let Some(version) = &model.api_version
        {
            self.set("anthropic-version", version)?;
        }
        Ok(())
    }

    fn set_secret(
        &mut self,
        header: SecretHeader<'_>,
        variable: &str,
        access: &Access,
    ) -> Result<(), SetupErrorKind> {
        let Some(secret) = access.variable(variable) else {
            return Err(not_set(&[variable]));
        };
        let value = format!("{}{}", header.prefix, secret.expose_secret());
        self.set(header.name, &value)?;
        self.redactor.add(variable, secret);
        self.secret_variables.push(variable.to_owned());
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), SetupErrorKind> {
        let Ok(mut value) = HeaderValue::from_str(value) else {
            return Err(SetupErrorKind::HeaderValue {
                header: name.to_owned(),
            });
        };
        let Ok(name) = HeaderName::try_from(name) else {
            return Err(SetupErrorKind::HeaderName {
                header: name.to_owned(),
            });
        };
        value.set_sensitive(true);
        self.map.insert(name, value);
        Ok(())
    }
}

fn key_header(model: &Model) -> SecretHeader<'static> {
    match model.provider.dialect().auth {
        Auth::Bearer => SecretHeader {
            name: "authorization",
            prefix: "Bearer ",
        },
        Auth::Header(name) => SecretHeader { name, prefix: "" },
    }
}

/// The first of the key's variables that is set. `None` if there is no key, and none is needed.
fn find_key_variable<'a>(
    model: &'a Model,
    access: &Access,
    base_url: &Url,
) -> Result<Option<&'a str>, SetupErrorKind> {
    let candidates = match &model.api_key_env {
        Some(variable) => vec![variable.as_str()],
        None => model.provider.dialect().key_envs.to_vec(),
    };
    for &variable in &candidates {
        if access.variable(variable).is_some() {
            return Ok(Some(variable));
        }
    }
    if needs_key(model, base_url) {
        return Err(not_set(&candidates));
    }
    Ok(None)
}

fn needs_key(model: &Model, base_url: &Url) -> bool {
    if model.api_key_env.is_some() {
        return true;
    }
    // A server on this machine, such as a proxy, may well need no key.
    model.provider.dialect().key_required && !declares_own_auth(model) && !is_loopback(base_url)
}

fn declares_own_auth(model: &Model) -> bool {
    let auth_headers = [key_header(model).name, "authorization"];
    model
        .headers
        .keys()
        .any(|name| auth_headers.contains(&name.to_lowercase().as_str()))
}

fn not_set(variables: &[&str]) -> SetupErrorKind {
    SetupErrorKind::VariableNotSet {
        variables: variables.iter().copied().map(str::to_owned).collect(),
    }
}

//! Puts together the headers of a model's calls, and notes which secrets are in them.

use repeval_core::{Api, Auth, HeaderValue as Declared, Model, Tokens};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::ExposeSecret;

use super::access::Access;
use super::address::is_loopback;
use super::error::SetupErrorKind;
use super::token::TokenCommand;
use crate::Redactor;

#[derive(Default)]
pub(super) struct Headers {
    pub(super) map: HeaderMap,
    pub(super) redactor: Redactor,
    /// The variable that the key came from.
    pub(super) key_variable: Option<String>,
    /// Gives the `authorization` of each call, which `map` then lacks.
    pub(super) token_command: Option<TokenCommand>,
    /// Every variable whose value is in `map`, or whose command gives the token.
    pub(super) secret_variables: Vec<String>,
}

/// A header that carries the value of a variable.
struct SecretHeader<'a> {
    name: &'a str,
    /// What stands before the value.
    prefix: &'a str,
}

const BEARER: SecretHeader<'static> = SecretHeader {
    name: "authorization",
    prefix: "Bearer ",
};

impl Headers {
    /// Of two headers with one name, the one that is set later wins.
    pub(super) fn new(
        model: &Model,
        access: &Access,
        base_url: &Url,
    ) -> Result<Self, SetupErrorKind> {
        let mut headers = Self::default();
        headers.set_protocol_headers(model)?;
        headers.token_command = find_token_command(model, access, &headers.redactor)?;
        let key_variable = match &headers.token_command {
            Some(command) => {
                headers.key_variable = Some(command.variable.to_owned());
                headers.secret_variables.push(command.variable.to_owned());
                None
            }
            None => find_key_variable(model, access, base_url)?,
        };
        for (name, declared) in &model.headers {
            if let Declared::Text(value) = declared {
                headers.set(name, value)?;
            }
        }
        if let Some(variable) = key_variable {
            headers.set_secret(header_for(variable, model), variable, access)?;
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
        let dialect = model.dialect();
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
            let variables = vec![variable.to_owned()];
            return Err(SetupErrorKind::VariableNotSet { variables });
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
    match model.dialect().auth {
        Auth::Bearer => BEARER,
        Auth::Header(name) => SecretHeader { name, prefix: "" },
    }
}

fn header_for(variable: &str, model: &Model) -> SecretHeader<'static> {
    match model.dialect().tokens {
        Some(tokens) if tokens.ready_env == variable => BEARER,
        _ => key_header(model),
    }
}

fn find_token_command(
    model: &Model,
    access: &Access,
    redactor: &Redactor,
) -> Result<Option<TokenCommand>, SetupErrorKind> {
    let Some(tokens) = usual_tokens(model) else {
        return Ok(None);
    };
    let Some((variable, line)) = access.first_of(&[tokens.command_env]) else {
        return Ok(None);
    };
    let is_from_file = access.is_only_in_file(variable);
    let command = TokenCommand::new(variable, line, is_from_file, redactor.clone())?;
    Ok(Some(command))
}

/// `None` if the provider takes no tokens, or the model has credentials of its own.
fn usual_tokens(model: &Model) -> Option<Tokens> {
    let has_its_own = model.api_key_env.is_some() || declares_own_auth(model);
    model.dialect().tokens.filter(|_| !has_its_own)
}

/// The first of the key's variables that is set. `None` if there is no key, and none is needed.
fn find_key_variable<'a>(
    model: &'a Model,
    access: &Access,
    base_url: &Url,
) -> Result<Option<&'a str>, SetupErrorKind> {
    let mut candidates = match &model.api_key_env {
        Some(variable) => vec![variable.as_str()],
        None => model.dialect().key_envs.to_vec(),
    };
    let tokens = usual_tokens(model);
    let ready_token = tokens.map(|tokens| tokens.ready_env);
    let mut preferred_first = ready_token.into_iter().chain(candidates.iter().copied());
    let found = preferred_first.find(|variable| access.variable(variable).is_some());
    if found.is_some() || !needs_key(model, base_url) {
        return Ok(found);
    }
    candidates.extend(ready_token);
    let variables = candidates.into_iter().map(str::to_owned).collect();
    Err(match tokens {
        Some(tokens) => SetupErrorKind::NoToken { variables, tokens },
        None => SetupErrorKind::VariableNotSet { variables },
    })
}

fn needs_key(model: &Model, base_url: &Url) -> bool {
    if model.api_key_env.is_some() {
        return true;
    }
    // A server on this machine, such as a proxy, may well need no key.
    model.dialect().key_required && !declares_own_auth(model) && !is_loopback(base_url)
}

fn declares_own_auth(model: &Model) -> bool {
    let auth_headers = [key_header(model).name, "authorization"];
    model
        .headers
        .keys()
        .any(|name| auth_headers.contains(&name.to_lowercase().as_str()))
}

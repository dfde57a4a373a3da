//! Where a model's calls go, and with which credentials.

use std::collections::HashMap;
use std::net::IpAddr;

use repeval_core::{Api, Auth, HeaderValue as Declared, Model, Provider};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use crate::Redactor;

/// What the user, as opposed to a suite or a run file, has provided.
#[derive(Default)]
pub struct Access {
    variables: HashMap<String, SecretString>,
    allowed_hosts: Vec<String>,
}

impl Access {
    /// Of two values for one variable, the later wins.
    pub fn new(
        variables: impl IntoIterator<Item = (String, String)>,
        allowed_hosts: &[String],
    ) -> Self {
        let set = variables
            .into_iter()
            .filter(|(_, value)| !value.trim().is_empty());
        let host = |given: &String| {
            let url = if given.contains("://") {
                Url::parse(given)
            } else {
                Url::parse(&format!("https://{given}"))
            };
            url.ok()?.host_str().map(str::to_owned)
        };
        Self {
            variables: set
                .map(|(name, value)| (name, value.trim().into()))
                .collect(),
            allowed_hosts: allowed_hosts.iter().filter_map(host).collect(),
        }
    }

    fn get(&self, name: &str) -> Option<&SecretString> {
        self.variables.get(name)
    }
}

/// A model cannot be called as things stand. The message gives the remedy.
#[derive(Debug, thiserror::Error)]
#[error("model `{model}`: {message}")]
pub struct SetupError {
    pub model: String,
    pub message: String,
}

pub struct Endpoint {
    base_url: Url,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) redactor: Redactor,
    key_variable: Option<String>,
}

impl Endpoint {
    /// `earlier` is the base URL that this run used before. It counts as named by the run file, not by the user.
    pub fn resolve(
        model: &Model,
        access: &Access,
        earlier: Option<&str>,
    ) -> Result<Self, SetupError> {
        Self::try_resolve(model, access, earlier).map_err(|message| SetupError {
            model: model.name.clone(),
            message,
        })
    }

    fn try_resolve(model: &Model, access: &Access, earlier: Option<&str>) -> Result<Self, String> {
        let dialect = model.provider.dialect();
        let with_suffix = |base: &str| match base.trim_end_matches('/') {
            base if base.ends_with(dialect.base_url_suffix) || base.ends_with("/v1") => {
                base.to_owned()
            }
            base => format!("{base}{}", dialect.base_url_suffix),
        };
        let from_variable = access
            .get(dialect.base_url_env)
            .map(|base| with_suffix(base.expose_secret()));
        let declared = model.base_url.as_deref().map(|base| match model.provider {
            Provider::Azure => with_suffix(base),
            _ => base.to_owned(),
        });
        let chosen = declared
            .as_deref()
            .or(from_variable.as_deref())
            .or(earlier)
            .or(dialect.base_url);
        let chosen = chosen.ok_or_else(|| {
            format!(
                "it has no address: give it a `base_url`, or set {}",
                dialect.base_url_env
            )
        })?;
        let base_url = Self::parse_base_url(chosen)?;

        let mut endpoint = Self {
            url: call_url(&base_url, model),
            base_url,
            headers: HeaderMap::new(),
            redactor: Redactor::default(),
            key_variable: None,
        };
        let sent = endpoint.add_headers(model, access)?;
        let is_users_own = |base: &str| {
            Url::parse(base).is_ok_and(|base| base.origin() == endpoint.base_url.origin())
        };
        let host = endpoint.base_url.host_str().unwrap_or_default();
        let trusted = endpoint.is_loopback()
            || from_variable
                .as_deref()
                .into_iter()
                .chain(dialect.base_url)
                .any(is_users_own)
            || access.allowed_hosts.iter().any(|allowed| allowed == host);
        if !trusted && !sent.is_empty() {
            return Err(format!(
                "it would send the value of {} to {host}, a host that only the suite or run file names; \
                 if you trust that host, pass --allow-host {host}",
                sent.join(" and ")
            ));
        }
        Ok(endpoint)
    }

    /// The message never repeats the URL, which may hold a password.
    pub fn parse_base_url(text: &str) -> Result<Url, String> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
        let url = url.ok_or(
            "the base URL must start with http:// or https://, as in http://localhost:8080/v1",
        )?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(
                "the base URL is stored with the run, so it may hold no password and no query; \
                        use `api_key_env`, `headers` or `api_version`"
                    .to_owned(),
            );
        }
        Ok(url)
    }

    /// Returns the names of the variables whose values are now in the headers.
    fn add_headers(&mut self, model: &Model, access: &Access) -> Result<Vec<String>, String> {
        let dialect = model.provider.dialect();
        let version = model
            .api_version
            .as_deref()
            .filter(|_| dialect.api == Api::Anthropic);
        let fixed = [("content-type", "application/json")]
            .into_iter()
            .chain(dialect.headers.iter().copied());
        for (name, value) in fixed.chain(version.map(|version| ("anthropic-version", version))) {
            self.set_header(name, value)?;
        }

        let (key_header, prefix) = match dialect.auth {
            Auth::Bearer => ("authorization", "Bearer "),
            Auth::Header(name) => (name, ""),
        };
        let has_own_auth = model
            .headers
            .keys()
            .any(|name| [key_header, "authorization"].contains(&name.to_lowercase().as_str()));
        let names = model
            .api_key_env
            .as_deref()
            .map_or_else(|| dialect.key_envs.to_vec(), |name| vec![name]);
        self.key_variable = names
            .iter()
            .find(|name| access.get(name).is_some())
            .map(|name| (*name).to_owned());
        // A server on this machine, such as a proxy, may well need no key.
        let needs_key = model.api_key_env.is_some()
            || (dialect.key_required && !has_own_auth && !self.is_loopback());
        if needs_key && self.key_variable.is_none() {
            return Err(not_set(&names.join(" or ")));
        }

        let mut from_variables: Vec<_> = self
            .key_variable
            .iter()
            .map(|name| (key_header, prefix, name.clone()))
            .collect();
        for (header, declared) in &model.headers {
            match declared {
                Declared::Text(value) => self.set_header(header, value)?,
                Declared::Env(name) => from_variables.push((header, "", name.clone())),
            }
        }
        for (header, prefix, name) in &from_variables {
            let secret = access.get(name).ok_or_else(|| not_set(name))?;
            self.set_header(header, &format!("{prefix}{}", secret.expose_secret()))?;
            self.redactor.add(name, secret);
        }
        Ok(from_variables
            .into_iter()
            .map(|(_, _, name)| name)
            .collect())
    }

    fn set_header(&mut self, name: &str, value: &str) -> Result<(), String> {
        let unfit = |part| {
            format!(
                "the {part} of the header `{name}` has a character that HTTP forbids, such as a line break"
            )
        };
        let mut value = HeaderValue::from_str(value).map_err(|_| unfit("value"))?;
        value.set_sensitive(true);
        self.headers.insert(
            HeaderName::try_from(name).map_err(|_| unfit("name"))?,
            value,
        );
        Ok(())
    }

    pub fn base_url(&self) -> &str {
        self.base_url.as_str().trim_end_matches('/')
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// The variable that the key came from.
    pub fn key_variable(&self) -> Option<&str> {
        self.key_variable.as_deref()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.base_url.host_str().unwrap_or_default();
        host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    }
}

fn not_set(variable: &str) -> String {
    format!("{variable} is not set: export it, or put it in a .env file in the working directory")
}

fn call_url(base_url: &Url, model: &Model) -> Url {
    let generate = format!(
        "{}:generateContent",
        model.model.trim_start_matches("models/")
    );
    let classic_azure = model
        .api_version
        .as_ref()
        .filter(|_| model.provider == Provider::Azure);
    let mut url = base_url.clone();
    let ends_in_v1 = url.path().trim_end_matches('/').ends_with("/v1");
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty();
        match model.provider.dialect().api {
            Api::Chat if classic_azure.is_some() => {
                path.pop()
                    .extend(["deployments", &model.model, "chat", "completions"])
            }
            Api::Chat => path.extend(["chat", "completions"]),
            Api::Responses => path.push("responses"),
            Api::Anthropic if ends_in_v1 => path.push("messages"),
            Api::Anthropic => path.extend(["v1", "messages"]),
            Api::Gemini => path.extend(["models", &generate]),
        };
    }
    if let Some(version) = classic_azure {
        url.query_pairs_mut().append_pair("api-version", version);
    }
    url
}

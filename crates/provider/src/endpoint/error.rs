//! What can keep a model from being called at all.

use repeval_core::{Cloud, Model, Tokens};

use super::TokenError;

/// A model cannot be called as things stand. The message gives the remedy.
#[derive(Debug, thiserror::Error)]
#[error("model `{model}`: {kind}")]
pub struct SetupError {
    pub model: String,
    pub kind: SetupErrorKind,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupErrorKind {
    #[error("it has no address: give it a `base_url`, or set {variable}")]
    NoAddress { variable: &'static str },

    #[error(
        "it has no region: set {}, or give it a `region` such as \"{}\"",
        .0.region_envs().join(" or "),
        .0.example_region()
    )]
    NoRegion(Cloud),

    #[error("{named_in} must be the name of a region, such as {}", cloud.example_region())]
    BadRegion {
        named_in: &'static str,
        cloud: Cloud,
    },

    #[error(transparent)]
    BaseUrl(#[from] BaseUrlError),

    /// Any one of `variables` would do.
    #[error(
        "{} is not set: export it, or put it in a .env file in the working directory",
        variables.join(" or ")
    )]
    VariableNotSet { variables: Vec<String> },

    /// Any one of `variables` would do, or a command.
    #[error(
        "{} is not set: export it, or put it in a .env file in the working directory. For tokens \
         that are renewed as they expire, export {}='{}'",
        variables.join(" or "),
        tokens.command_env,
        tokens.usual_command.unwrap_or("A COMMAND THAT PRINTS ONE")
    )]
    NoToken {
        variables: Vec<String>,
        tokens: Tokens,
    },

    #[error(transparent)]
    Token(#[from] TokenError),

    #[error("the name of the header `{header}` {FORBIDDEN_CHARACTER}")]
    HeaderName { header: String },

    #[error("the value of the header `{header}` {FORBIDDEN_CHARACTER}")]
    HeaderValue { header: String },

    #[error(
        "it would send the value of {} to {host}, a host that only the suite or run file names; \
         if you trust that host, pass --allow-host {host}",
        variables.join(" and ")
    )]
    UntrustedHost {
        host: String,
        variables: Vec<String>,
    },

    #[error("HTTPS cannot be set up ({cause}); install the system's CA certificates")]
    Https { cause: String },
}

/// It never repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum BaseUrlError {
    #[error("the base URL must start with http:// or https://, as in http://localhost:8080/v1")]
    NotHttp,

    #[error(
        "the base URL is stored with the run, so it may hold no password and no query; \
         use `api_key_env`, `headers` or `api_version`"
    )]
    MayHoldSecret,
}

const FORBIDDEN_CHARACTER: &str = "has a character that HTTP forbids, such as a line break";

impl SetupError {
    pub(crate) fn new(model: &Model, kind: SetupErrorKind) -> Self {
        Self {
            model: model.name.clone(),
            kind,
        }
    }
}

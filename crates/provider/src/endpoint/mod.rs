//! Where a model's calls go, and with which credentials.

mod access;
mod address;
mod cloud;
mod error;
mod headers;
mod token;

use repeval_core::Model;
use reqwest::Url;
use reqwest::header::HeaderMap;

pub use self::access::Access;
pub use self::error::{BaseUrlError, SetupError, SetupErrorKind};
use self::headers::Headers;
use self::token::TokenCommand;
pub use self::token::TokenError;
use crate::Redactor;

/// A model's address and headers. Its secrets go only to a host that the user trusts.
pub struct Endpoint {
    base_url: Url,
    /// Where a single call is posted.
    pub(crate) url: Url,
    /// Where a call for a stream is posted.
    pub(crate) stream_url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) token_command: Option<TokenCommand>,
    redactor: Redactor,
    key_variable: Option<String>,
}

impl Endpoint {
    /// `earlier` is the base URL that this run used before. It counts as named by the run file,
    /// not by the user.
    pub fn resolve(
        model: &Model,
        access: &Access,
        earlier: Option<&str>,
    ) -> Result<Self, SetupError> {
        Self::try_resolve(model, access, earlier).map_err(|kind| SetupError::new(model, kind))
    }

    /// Runs the user's command for a token, if there is one, so that a fault shows before any call.
    pub async fn sign_in(&self, model: &Model) -> Result<(), SetupError> {
        if let Some(command) = &self.token_command {
            let token = command.token().await;
            token.map_err(|error| SetupError::new(model, error.into()))?;
        }
        Ok(())
    }

    pub fn parse_base_url(text: &str) -> Result<Url, BaseUrlError> {
        address::parse_base_url(text)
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
        address::is_loopback(&self.base_url)
    }

    fn try_resolve(
        model: &Model,
        access: &Access,
        earlier: Option<&str>,
    ) -> Result<Self, SetupErrorKind> {
        let base_url = address::choose_base_url(model, access, earlier)?;
        let headers = Headers::new(model, access, &base_url)?;
        let sends_secrets = !headers.secret_variables.is_empty();
        if sends_secrets && !address::is_trusted(&base_url, model, access) {
            return Err(SetupErrorKind::UntrustedHost {
                host: address::host(&base_url).to_owned(),
                variables: headers.secret_variables,
            });
        }
        let url = address::call_url(&base_url, model, access)?;
        Ok(Self {
            stream_url: address::stream_url(&url),
            url,
            base_url,
            headers: headers.map,
            token_command: headers.token_command,
            redactor: headers.redactor,
            key_variable: headers.key_variable,
        })
    }
}

//! The variables that the user has set, and the hosts that the user has allowed.

use std::cmp::Reverse;
use std::collections::HashMap;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::Redactor;

/// What the user, as opposed to a suite or a run file, has provided.
#[derive(Default)]
pub struct Access {
    variables: HashMap<String, SecretString>,
    allowed_hosts: Vec<String>,
}

impl Access {
    /// Of two values for one variable, the later wins. A blank value counts as none.
    pub fn new(
        variables: impl IntoIterator<Item = (String, String)>,
        allowed_hosts: &[String],
    ) -> Self {
        let mut access = Self::default();
        for (name, value) in variables {
            let value = value.trim();
            if !value.is_empty() {
                access.variables.insert(name, value.into());
            }
        }
        for given in allowed_hosts {
            if let Some(host) = host_in(given) {
                access.allowed_hosts.push(host);
            }
        }
        access
    }

    /// Each with its value.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.variables.iter();
        variables.map(|(name, value)| (name.clone(), value.expose_secret().to_owned()))
    }

    /// For a program that sees every variable: it knows those that look like secrets.
    pub fn redactor(&self) -> Redactor {
        let mut variables = Vec::from_iter(&self.variables);
        // One secret may be a part of another, which must then go first.
        variables.sort_by_key(|(name, value)| (Reverse(value.expose_secret().len()), *name));
        let mut redactor = Redactor::default();
        for (name, value) in variables {
            redactor.add_if_secret(name, value);
        }
        redactor
    }

    pub(super) fn variable(&self, name: &str) -> Option<&SecretString> {
        self.variables.get(name)
    }

    pub(super) fn allows(&self, host: &str) -> bool {
        self.allowed_hosts.iter().any(|allowed| allowed == host)
    }
}

/// The user may give a bare host or a whole URL.
fn host_in(given: &str) -> Option<String> {
    let url = if given.contains("://") {
        Url::parse(given)
    } else {
        Url::parse(&format!("https://{given}"))
    };
    url.ok()?.host_str().map(str::to_owned)
}

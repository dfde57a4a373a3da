//! The variables that the user has set, and the hosts that the user has allowed.

use std::collections::HashMap;

use reqwest::Url;
use secrecy::SecretString;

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

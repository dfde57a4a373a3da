//! The variables that the user has set, and the hosts that the user has allowed.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::Redactor;

/// What the user, as opposed to a suite or a run file, has provided.
#[derive(Default)]
pub struct Access {
    variables: HashMap<String, SecretString>,
    /// Those that only a `.env` file sets, which may have come with a stranger's suite.
    only_in_file: HashSet<String>,
    allowed_hosts: Vec<String>,
}

impl Access {
    /// The environment wins over the file. A blank value counts as none.
    pub fn new(
        from_file: Vec<(String, String)>,
        from_environment: Vec<(String, String)>,
        allowed_hosts: &[String],
    ) -> Self {
        let mut access = Self::default();
        for (name, value) in with_values(from_file) {
            access.only_in_file.insert(name.clone());
            access.variables.insert(name, value);
        }
        for (name, value) in with_values(from_environment) {
            access.only_in_file.remove(&name);
            access.variables.insert(name, value);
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
        let redactor = Redactor::default();
        for (name, value) in variables {
            redactor.add_if_secret(name, value);
        }
        redactor
    }

    pub(super) fn variable(&self, name: &str) -> Option<&SecretString> {
        self.variables.get(name)
    }

    /// The name and value of the first that is set. Such a value must be no secret.
    pub(super) fn first_of(&self, names: &[&'static str]) -> Option<(&'static str, &str)> {
        let with_value = |name: &&'static str| Some((*name, self.variable(name)?.expose_secret()));
        names.iter().find_map(with_value)
    }

    pub(super) fn is_only_in_file(&self, name: &str) -> bool {
        self.only_in_file.contains(name)
    }

    pub(super) fn allows(&self, host: &str) -> bool {
        self.allowed_hosts.iter().any(|allowed| allowed == host)
    }
}

fn with_values(variables: Vec<(String, String)>) -> impl Iterator<Item = (String, SecretString)> {
    variables
        .into_iter()
        .filter(|(_, value)| !value.trim().is_empty())
        .map(|(name, value)| (name, value.trim().into()))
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

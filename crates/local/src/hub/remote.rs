//! HTTP requests for one file on the hub.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, Response};

use super::variable;
use crate::{DownloadError, LoadError};

const DEFAULT_HUB: &str = "https://huggingface.co";
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 10;

pub(super) struct RemoteFile<'a> {
    pub(super) repository: &'a str,
    /// A commit or a branch.
    pub(super) revision: &'a str,
    pub(super) name: &'a str,
}

/// What the hub says of a file. None of it is checked yet.
pub(super) struct Description {
    pub(super) commit: Option<String>,
    pub(super) hash: Option<String>,
}

impl RemoteFile<'_> {
    pub(super) async fn describe(&self) -> Result<Description, LoadError> {
        if is_offline() {
            return Err(LoadError::Download(DownloadError::Offline {
                repository: self.repository.to_owned(),
                file: self.name.to_owned(),
            }));
        }
        // For a large file the hub answers with a redirect that carries the hash, so that one is
        // not followed.
        let request = client(Policy::none())?.head(self.url());
        let response = request.send().await?.error_for_status()?;
        let headers = response.headers();
        Ok(Description {
            commit: header(headers, "x-repo-commit"),
            hash: header(headers, "x-linked-etag").or_else(|| header(headers, "etag")),
        })
    }

    /// Asks for the content from the byte `start` on. The hub may send the whole all the same.
    pub(super) async fn get_from(&self, start: u64) -> reqwest::Result<Response> {
        let mut request = client(Policy::limited(MAX_REDIRECTS))?.get(self.url());
        if start > 0 {
            request = request.header("range", format!("bytes={start}-"));
        }
        request.send().await
    }

    fn url(&self) -> String {
        let Self {
            repository,
            revision,
            name,
        } = self;
        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_HUB.to_owned());
        let hub = hub.trim_end_matches('/');
        format!("{hub}/{repository}/resolve/{revision}/{name}")
    }
}

fn is_offline() -> bool {
    let Some(value) = variable("HF_HUB_OFFLINE") else {
        return false;
    };
    !matches!(value.to_lowercase().as_str(), "0" | "false")
}

fn client(redirects: Policy) -> reqwest::Result<Client> {
    repeval_provider::http_client()
        .redirect(redirects)
        .read_timeout(READ_TIMEOUT)
        .build()
}

/// A header's value, without the quotes and the `W/` that an ETag may have.
fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = headers.get(name)?.to_str().ok()?;
    Some(value.trim_start_matches("W/").trim_matches('"').to_owned())
}

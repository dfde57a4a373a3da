//! Sets up HTTP clients.

use std::time::Duration;

use repeval_core::Provider;
use reqwest::{Client, ClientBuilder};

use crate::Endpoint;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const USER_AGENT: &str = concat!("repeval/", env!("CARGO_PKG_VERSION"));

/// Where every HTTP client starts, since reqwest has no cryptography until it is given some.
pub fn http_client() -> ClientBuilder {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build"
    )]
    let cryptography = rustls::crypto::ring::default_provider();
    // It fails only when an earlier call has installed it.
    let _ = cryptography.install_default();
    Client::builder().connect_timeout(CONNECT_TIMEOUT)
}

/// The client for a model's calls.
pub(super) fn for_calls(provider: Provider, endpoint: &Endpoint) -> reqwest::Result<Client> {
    let mut builder = http_client()
        .user_agent(USER_AGENT)
        // A redirect would carry the key to another host.
        .redirect(reqwest::redirect::Policy::none())
        // A hidden retry would be a call off the record.
        .retry(reqwest::retry::never());
    if provider.is_application() {
        // Servers close a connection unannounced after a crash. The next call on it would break,
        // and that would count against the application.
        builder = builder.pool_max_idle_per_host(0);
    }
    if endpoint.is_loopback() {
        builder = builder.no_proxy();
        if endpoint.url.scheme() == "http" {
            // Plain HTTP needs no certificates, so it works on a system that has none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

//! What every request of Paddock's has in common.

use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};
use url::{Host, Url};

/// It follows no redirect, since a request may carry a key.
pub fn agent(url: &str, patience: Duration) -> ConfigBuilder<AgentScope> {
    let is_local = Url::parse(url).is_ok_and(|url| is_loopback(&url));
    Agent::config_builder()
        .proxy(if is_local { None } else { Proxy::try_from_env() })
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(patience))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("paddock/", env!("CARGO_PKG_VERSION")))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

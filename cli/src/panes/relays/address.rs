//! A URL to which a key may be sent.

use std::fmt;

use url::Url;

/// It holds no secret, so it can be printed.
#[derive(Clone)]
pub struct Address(Url);

impl Address {
    pub fn parse(text: &str, allow_http: bool) -> Result<Address, &'static str> {
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("it must be a URL such as https://relay.example.com")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it must not hold a user name or password: give the key by variable or command");
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err("it must not have a query or a fragment: remove all from the ? or # on");
        }
        let address = Address(url);
        if address.0.scheme() == "http" && !allow_http && !crate::http::is_loopback(&address.0) {
            return Err("the key would cross the network unencrypted: use https://, \
                        or allow it with --allow-http (`allow_http = true` in the config)");
        }
        Ok(address)
    }

    pub fn without_version(&self) -> String {
        let path = self.0.path().trim_end_matches('/').trim_end_matches("/v1").trim_end_matches('/');
        self.0.origin().ascii_serialization() + path
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

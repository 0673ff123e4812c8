//! Relays: a name, a URL and a way to get a key.

mod address;
mod ask;
mod check;
mod key;

use address::Address;
use key::KeySource;
pub use key::{check_variable_name, unless_key};
use paddock_engines::Api;

/// A relay as the user describes it, on the command line or in the config.
#[derive(clap::Args)]
pub struct Settings {
    /// Its address, with or without /v1
    #[arg(long)]
    pub url: String,
    /// The name of the variable that holds its key
    #[arg(long, value_name = "VAR", required_unless_present = "key_command", conflicts_with = "key_command")]
    pub key_env: Option<String>,
    /// A shell command that prints its key
    #[arg(long, value_name = "CMD")]
    pub key_command: Option<String>,
    /// The model to ask it for
    #[arg(long)]
    pub model: Option<String>,
    /// Let the key go over plain HTTP to another machine
    #[arg(long)]
    pub allow_http: bool,
    /// The address of its Anthropic API, if that is not at --url
    #[arg(long, value_name = "URL")]
    pub anthropic_url: Option<String>,
    /// The exact base of its OpenAI API, if that is not --url with /v1
    #[arg(long, value_name = "URL")]
    pub openai_url: Option<String>,
}

/// Why some settings make no relay. It never quotes them.
pub struct Fault {
    /// The key in the config, if one alone is to blame.
    pub setting: Option<&'static str>,
    pub reason: &'static str,
}

/// A relay whose addresses are all fit to be sent a key.
#[derive(Clone)]
pub struct Relay {
    pub name: String,
    pub model: Option<String>,
    address: Address,
    anthropic: Option<Address>,
    openai: Option<Address>,
    key: KeySource,
}

impl Relay {
    pub fn new(name: &str, settings: &Settings) -> Result<Relay, Fault> {
        let whole = |reason| Fault { setting: None, reason };
        let blame = |setting| move |reason| Fault { setting: Some(setting), reason };
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
        if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            return Err(whole("a relay's name takes letters and digits, and after the first also - and _"));
        }
        let key = match (&settings.key_env, &settings.key_command) {
            (Some(variable), None) => KeySource::variable(variable).map_err(blame("key_env"))?,
            (None, Some(command)) => KeySource::Command(command.clone()),
            (None, None) => return Err(whole("it needs `key_env` or `key_command`")),
            (Some(_), Some(_)) => return Err(whole("it has both `key_env` and `key_command`: keep one")),
        };
        let address = |setting, text: &str| Address::parse(text, settings.allow_http).map_err(blame(setting));
        Ok(Relay {
            name: name.to_owned(),
            model: settings.model.clone(),
            address: address("url", &settings.url)?,
            anthropic: settings
                .anthropic_url
                .as_ref()
                .map(|text| address("anthropic_url", text))
                .transpose()?,
            openai: settings.openai_url.as_ref().map(|text| address("openai_url", text)).transpose()?,
            key,
        })
    }

    /// The base that a client of `api` expects: Anthropic's add `/v1` themselves, and OpenAI's do not.
    pub fn url(&self, api: Api) -> String {
        match (api, &self.openai) {
            (Api::Messages, _) => self.address_of(api).without_version(),
            (Api::Responses | Api::Chat, Some(own)) => own.to_string(),
            (Api::Responses | Api::Chat, None) => self.address.without_version() + "/v1",
        }
    }

    /// The `url` of its entry.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    fn address_of(&self, api: Api) -> &Address {
        let own = if api == Api::Messages { &self.anthropic } else { &self.openai };
        own.as_ref().unwrap_or(&self.address)
    }
}

//! Where an agent's requests go.

use url::Url;

use super::{LaunchPlan, Request};
use crate::event::words;
use crate::{Engine, Env, Home};

/// Holds a relay's key, for engines that can be told which variable to read.
pub const KEY_VARIABLE: &str = "PADDOCK_RELAY_KEY";

/// The variables in which engines look for the user's own keys.
const LOGINS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

words! {
    /// An API that an engine speaks to a relay.
    Api {
        /// Anthropic's `/v1/messages`.
        Messages = "messages",
        /// OpenAI's `/responses`.
        Responses = "responses",
        /// OpenAI's `/chat/completions`.
        Chat = "chat",
    }
}

/// A relay, as one engine is to use it.
#[derive(Clone, Debug)]
pub struct Route {
    /// The base of the engine's [`Relaying::api`].
    pub url: String,
    /// The model that it serves, if it needs a certain one.
    pub model: Option<String>,
}

/// How an engine is pointed at a relay.
pub struct Relaying {
    /// The API that it speaks there.
    pub api: Api,
    /// The variable from which it takes the key.
    pub key_variable: &'static str,
    /// What the user should know before a session moves, in either direction.
    pub cost: Option<&'static str>,
    /// What the user should know before it runs on a relay in its auto mode.
    pub cost_in_auto: Option<&'static str>,
    /// The variables that choose its provider or hold a login. A final `*` matches any ending.
    pub variables: &'static [&'static str],
    pub(crate) apply: fn(&Request, &Route, &mut LaunchPlan) -> Result<(), String>,
    /// The URL to which a process's own arguments or variables send it.
    pub(crate) gateway: fn(&[String], &Env, &Home) -> Option<String>,
}

impl Route {
    /// The model for an engine that must be told one.
    pub(crate) fn needed_model(&self, request: &Request) -> Result<String, String> {
        let last = request.resumed.and_then(|resumed| resumed.recalled.model.as_deref());
        let model = self.model.as_deref().or(last).or(request.model).map(str::to_owned);
        model.ok_or_else(|| "this engine needs a model's name to use a relay: pass --model".to_owned())
    }
}

impl dyn Engine {
    /// How it is pointed at a relay, or that it cannot be.
    pub fn relaying(&self) -> Result<&'static Relaying, String> {
        self.launcher().relay.as_ref().ok_or_else(|| format!("{} cannot use a relay", self.title()))
    }

    /// The gateway that a process was started on, without the parts of its URL that can hold a key.
    pub fn gateway(&self, args: &[String], env: &Env) -> Option<String> {
        let mut url = Url::parse(&(self.relaying().ok()?.gateway)(args, env, &self.home(env))?).ok()?;
        url.set_username("").and(url.set_password(None)).ok()?;
        url.set_query(None);
        url.set_fragment(None);
        Some(crate::text::masked(url.as_str().trim_end_matches('/')).into_owned())
    }
}

/// Whether some engine takes this variable as the user's own login.
pub fn is_login_variable(name: &str) -> bool {
    LOGINS.contains(&name)
}

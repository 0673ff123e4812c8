//! How a vendor's own tests ask for a launch.

use std::path::Path;

use paddock_engines::{Env, LaunchPlan, Mode, Recalled, Request, Resumed, Route};

use crate::fixture::Scratch;

pub const RELAY_URL: &str = "https://relay.example/v1";

/// A launch in a scratch home. The default is a new session on the user's own login.
#[derive(Default)]
pub struct Wanted<'a> {
    pub variables: &'a [(&'a str, &'a str)],
    pub args: &'a str,
    pub mode: Option<Mode>,
    /// How the session `s` last ran, if it is to be resumed.
    pub resumed: Option<Recalled>,
    pub on_relay: bool,
    pub back_to: Option<Recalled>,
}

impl Wanted<'_> {
    pub fn plan(self, scratch: &Scratch) -> Result<LaunchPlan, String> {
        let env =
            self.variables.iter().fold(Env::at(scratch.path()), |env, (name, value)| env.with(name, value));
        let transcript = Path::new("/s").to_owned();
        let resumed =
            self.resumed.map(|recalled| Resumed { id: "s".into(), transcript, recalled, is_held: false });
        let route = Route { url: RELAY_URL.into(), model: Some("relay-model".into()) };
        scratch.engine.plan(&Request {
            env: &env,
            folder: &scratch.path().join("launch"),
            resumed: resumed.as_ref(),
            mode: self.mode,
            model: None,
            args: &shlex::split(self.args).unwrap(),
            prompt: None,
            route: self.on_relay.then_some(&route),
            back_to: self.back_to.as_ref(),
        })
    }
}

//! What every launch plan keeps to, and how a vendor's own tests ask for one.

use std::path::Path;

use paddock_engines::{Env, LaunchPlan, Mode, Recalled, Request, Resumed, Route};

use crate::fixture::{Fixture, Scratch};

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

#[test]
fn a_planned_resume_is_known_again_by_its_arguments() {
    for Fixture { engine, name, .. } in
        Fixture::all().filter(|fixture| fixture.engine.launcher().can_resume())
    {
        let plan =
            Wanted { resumed: Some(Recalled::default()), ..Wanted::default() }.plan(&Scratch::new(name));
        let command = [vec![engine.program().name.to_owned()], plan.unwrap().args].concat();
        // Pi is given the transcript's path.
        assert!(matches!(engine.program().resumed(&command), Some("s" | "/s")), "{command:?}");
    }
}

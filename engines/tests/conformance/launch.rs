//! Every engine's plans for a launch.

use std::path::Path;

use paddock_engines::{Engine, Env, LaunchPlan, Mode, Recalled, Request, Resumed, Role, Route, engines};

const RELAY: &str = "https://relay.example/team/v1";
const PROMPT: &str = "-x \"it's\" $(x) #{pane_id};";

fn plan(
    engine: &'static dyn Engine,
    change: impl for<'a> Fn(Request<'a>, &'a Parts) -> Request<'a>,
) -> Result<LaunchPlan, String> {
    let home = tempfile::tempdir().unwrap();
    let recalled = Recalled { model: Some("own-model".to_owned()), ..Recalled::default() };
    let parts = Parts {
        resumed: Resumed { id: "s-1".to_owned(), transcript: "/t/s-1".into(), recalled, is_held: false },
        route: Route { url: RELAY.to_owned(), model: Some("relay-model".to_owned()) },
    };
    let request = Request {
        env: &Env::at(home.path()),
        folder: Path::new("/state"),
        resumed: None,
        mode: None,
        model: None,
        args: &[],
        prompt: None,
        route: None,
        back_to: None,
    };
    engine.plan(&change(request, &parts))
}

struct Parts {
    resumed: Resumed,
    route: Route,
}

fn command_line(engine: &dyn Engine, plan: &LaunchPlan) -> Vec<String> {
    [&[engine.program().name.to_owned()], &plan.args[..]].concat()
}

#[test]
fn what_is_started_is_an_agent_whatever_its_prompt() {
    for &engine in engines() {
        let plan = plan(engine, |request, _| Request { prompt: Some(PROMPT), ..request }).unwrap();
        assert_eq!(
            engine.program().role(&command_line(engine, &plan)),
            Some(Role::Interactive),
            "{}",
            engine.name()
        );
        let copies = plan.args.iter().filter(|arg| arg.ends_with(PROMPT)).count();
        assert_eq!(copies, usize::from(plan.has_prompt), "{}", engine.name());
        assert!(!engine.program().lasting(&plan.args).concat().contains(PROMPT), "{}", engine.name());
    }
}

#[test]
fn a_resume_names_its_session_and_has_no_prompt() {
    for &engine in engines() {
        let plan = plan(engine, |request, parts| Request {
            resumed: Some(&parts.resumed),
            prompt: Some(PROMPT),
            ..request
        });
        assert_eq!(plan.is_ok(), engine.launcher().can_resume(), "{}", engine.name());
        let Ok(plan) = plan else { continue };
        assert!(!plan.has_prompt && plan.args.iter().any(|arg| arg.ends_with("s-1")), "{}", engine.name());
        assert!(!engine.program().lasting(&plan.args).concat().contains("s-1"), "{}", engine.name());
    }
}

#[test]
fn a_mode_that_an_engine_lacks_is_refused() {
    for &engine in engines() {
        for mode in [Mode::Plan, Mode::Ask, Mode::Edits, Mode::Auto, Mode::Bypass] {
            let plan = plan(engine, |request, _| Request { mode: Some(mode), ..request });
            assert_eq!(
                plan.is_ok(),
                engine.launcher().modes().any(|known| known == mode),
                "{} {mode}",
                engine.name()
            );
        }
    }
}

#[test]
fn auto_mode_never_skips_every_check() {
    for (name, words) in
        [("claude", "--permission-mode auto"), ("codex", "--approve-for-me"), ("opencode", "--auto")]
    {
        let launcher = paddock_engines::engine(name).unwrap().launcher();
        assert_eq!(launcher.words_for(Mode::Auto).unwrap().join(" "), words);
    }
    for engine in engines() {
        let words = engine.launcher().words_for(Mode::Auto).unwrap_or_default().concat();
        assert!(
            !["dangerous", "yolo", "bypass"].iter().any(|word| words.contains(word)),
            "{}",
            engine.name()
        );
    }
}

#[test]
fn a_relay_can_be_read_off_the_process_and_is_not_inherited_by_its_own_agents() {
    for &engine in engines() {
        let plan = plan(engine, |request, parts| Request { route: Some(&parts.route), ..request });
        assert_eq!(plan.is_ok(), engine.relaying().is_ok(), "{}", engine.name());
        let (Ok(mut plan), Ok(relaying)) = (plan, engine.relaying()) else { continue };
        assert_eq!(
            engine.gateway(&command_line(engine, &plan), &plan.env).as_deref(),
            Some(RELAY),
            "{}",
            engine.name()
        );
        plan.env.set(relaying.key_variable, "key");
        let inherited = plan.env.outside_agents();
        assert_eq!(
            inherited.variables().map(|(name, _)| name).collect::<Vec<_>>(),
            ["HOME"],
            "{}",
            engine.name()
        );
    }
}

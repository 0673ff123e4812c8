//! Knowing an engine's processes and homes.

use paddock_engines::Env;

use crate::fixture::{Fixture, Scratch};

#[test]
fn command_lines_give_their_role_and_session() {
    for fixture in Fixture::all() {
        for (command, expected) in fixture.expected().commands {
            let (program, args) = (fixture.engine.program(), shlex::split(&command).unwrap());
            let role =
                program.role(&args).map_or("none".to_owned(), |role| format!("{role:?}").to_lowercase());
            let read = format!("{role} {}", program.resumed(&args).unwrap_or_default());
            assert_eq!(read.trim_end(), expected, "{command}");

            let mut others = Fixture::all().filter(|other| other.name != fixture.name);
            assert!(others.all(|other| other.engine.program().role(&args).is_none()), "{command}");
        }
        assert_eq!(fixture.engine.program().role(&[]), None);
    }
}

#[test]
fn a_directory_flag_names_the_project() {
    let program = paddock_engines::engine("codex").unwrap().program();
    let commands = ["codex -C ../api", "codex --cd=../api resume", "codex -- -C ../api", "codex"];
    let read = commands.map(|command| program.directory(&shlex::split(command).unwrap()).map(str::to_owned));
    assert_eq!(read, [Some("../api".to_owned()), Some("../api".to_owned()), None, None]);
}

#[test]
fn the_vendors_variable_moves_its_home_unless_it_is_empty() {
    for fixture in Fixture::all() {
        let Some(variable) = fixture.expected().home_variable else { continue };
        let scratch = Scratch::new(fixture.name);
        let home = |value: &str| fixture.engine.home(&Env::at(scratch.path()).with(&variable, value));
        assert!(home("/other").config.starts_with("/other"));
        assert!(home("~/other").config.starts_with(scratch.path().join("other")));
        assert_eq!(home("other/"), home("~/other"));
        assert_eq!(home(""), scratch.home);
    }
}

#[test]
fn a_transcripts_path_leads_back_to_its_home() {
    for scratch in Fixture::all().map(|fixture| fixture.copy()) {
        let usual = Scratch::new(scratch.engine.name()).home;
        let homes =
            scratch.line_files().into_iter().filter_map(|(file, _)| scratch.engine.home_of(&file, &usual));
        let data: Vec<_> = homes.map(|home| home.data).collect();
        assert_eq!(data.is_empty(), scratch.line_files().is_empty());
        assert!(data.iter().all(|data| *data == scratch.home.data), "{data:?}");
    }
}

#[test]
fn an_engine_that_is_not_installed_has_no_history_and_no_error() {
    for fixture in Fixture::all() {
        assert!(fixture.engine.transcripts().files(&Scratch::new(fixture.name).home).is_empty());
    }
}

//! Starting and steering the real CLIs with Paddock's commands.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::agent::Agent;
use crate::cases::{BOTH, any_engine, on_columns};
use crate::columns::Column;
use crate::driver::Driver;
use crate::filter::Hooks;
use crate::paddock::Paddock;
use crate::scenarios::{Action, Sign};
use crate::wait::{self, VENDOR_TIMEOUT};

const AWKWARD: &str = r#"-x "double" 'single' $(x) `y` #{pane_id} \n é 日本語 🙂"#;

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_long_and_awkward_prompt_arrives_unchanged() -> Result<()> {
    on_columns(&[Hooks::Off], any_engine, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        let filed = Regex::new(r"/home/dev/\S+/(paste-|prompt_)\d+\.txt")?;
        // The second is too long for an argument.
        for (name, lines, at_launch) in
            [("a", 1700, true), ("b", 2500, true), ("a", 1701, false), ("a", 3, false)]
        {
            let body: String = (0..lines).map(|line| format!("{AWKWARD} {line}\n")).collect();
            let prompt = format!("{body}[[say Got {lines}]];");
            std::fs::write(sandbox.outside("/tmp/prompt"), &prompt)?;
            if at_launch {
                driver.start(name, "- </tmp/prompt")?;
            } else {
                let answer = driver.ok(&format!("send {name} --wait \"$(cat /tmp/prompt)\""))?;
                // Copilot gives the model only the name of a file that holds a long paste.
                ensure!(answer == format!("Got {lines}") || (column.engine == "copilot" && lines > 1000));
            }
            let mut texts = driver.last_texts()?;
            // Grok does the same with the middle of any long prompt.
            let files: BTreeSet<_> =
                texts.iter().flat_map(|text| filed.find_iter(text)).map(|path| path.as_str()).collect();
            texts.extend(files.into_iter().map(|path| sandbox.read(path)).collect::<Result<Vec<_>>>()?);
            let copies: usize = texts.iter().map(|text| text.matches(&prompt).count()).sum();
            ensure!(copies == 1, "the model got {copies} exact copies of a prompt of {lines} lines");
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn two_hundred_sends_arrive_once_each() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        driver.start("a", "")?;
        let prompts: Vec<String> =
            (0..200).map(|number| format!("Number {number} [[say Got {number}]]")).collect();
        prompts.iter().try_for_each(|prompt| driver.ok(&format!("send a '{prompt}'")).map(drop))?;
        driver.ok("wait a")?;
        let turns = Paddock(sandbox).turns("a")?;
        let arrived: Vec<String> = turns.into_iter().filter_map(|turn| turn.prompt).collect();
        ensure!(arrived == prompts, "{} prompts arrived: {arrived:?}", arrived.len());
        Ok(())
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn approvals_are_answered_once_and_never_typed_into() -> Result<()> {
    on_columns(
        BOTH,
        |column| column.words.approval.is_some(),
        |sandbox, column, _| {
            let (driver, made) =
                (Driver::new(sandbox, column)?, |file: &str| sandbox.run(&["test", "-e", file]).is_ok());
            let mut agent = Agent::start(sandbox, column)?;
            driver.fails("approve project", 1, "no dialog")?;
            driver.fails(
                "send project --wait 'Go [[run touch one]] [[run touch two]] [[say Done]]'",
                3,
                "approval",
            )?;
            let dialog = driver.row("project")?["dialog"].to_string();
            ensure!(dialog.contains("touch one") && dialog.contains("options"), "`ls` shows {dialog}");
            driver.fails("send project yes", 3, "nothing was sent")?;
            driver.fails("send project yes --now", 3, "nothing was sent")?;
            ensure!(!made("one"), "a send answered the dialog");

            driver.ok("approve project")?;
            // Had it picked "always", there would be no second dialog.
            driver.fails("wait project", 3, "approval")?;
            ensure!(made("one") && !made("two"), "one approval was to run one command");
            driver.ok("deny project")?;
            driver.ok("wait project")?;
            ensure!(!made("two"), "a denied command ran");
            driver.turn("project", "After")?;
            agent.see(Sign::Ready)
        },
    )
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_question_is_answered_by_number_or_in_words() -> Result<()> {
    on_columns(
        BOTH,
        |column| column.words.question.is_some(),
        |sandbox, column, _| {
            let (driver, question) =
                (Driver::new(sandbox, column)?, column.words.question.as_ref().context("no question")?);
            Agent::start(sandbox, column)?.act(Action::ToggleQuestionMode)?;
            for (answer, heard) in [("2", "Blue"), ("'Mauve; $(x)'", "Mauve; $(x)")] {
                driver.fails(
                    &format!("send project --wait 'Ask {} [[say Noted]]'", question.script),
                    3,
                    "question",
                )?;
                driver.fails("approve project", 1, "not an approval")?;
                let mentions =
                    || anyhow::Ok(driver.last_texts()?.iter().filter(|text| text.contains(heard)).count());
                let before = mentions()?;
                driver.ok(&format!("answer project {answer}"))?;
                driver.ok("wait project")?;
                ensure!(mentions()? > before, "the model did not hear {heard:?}");
            }
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn send_keeps_out_of_a_draft_a_turn_and_the_shell() -> Result<()> {
    on_columns(BOTH, any_engine, |sandbox, column, _| {
        let (driver, mut agent) = (Driver::new(sandbox, column)?, Agent::start(sandbox, column)?);
        let shows = |text: &str, is_shown: bool| {
            wait::until(VENDOR_TIMEOUT, || {
                ensure!(driver.panes().contains(text) == is_shown, "{text:?} is shown: {}", !is_shown);
                Ok(())
            })
        };
        sandbox.run(&["tmux", "send-keys", "-t", &agent.pane, "-l", "half typed"])?;
        shows("half typed", true)?;
        driver.fails("send project more", 3, "draft")?;
        driver.fails("restart project", 3, "draft")?;
        agent.act(Action::ClearDraft)?;
        shows("half typed", false)?;

        driver.ok("send project 'Slow [[wait 2]] [[say First]]'")?;
        driver.fails("wait project --timeout 0.1", 124, "time is up")?;
        driver.turn("project", "Second")?;
        driver.remembers(&["First"])?;
        driver.fails("send project --wait 'Break [[fail 400]]'", 4, "failed")?;

        driver.ok("send project 'Endless [[wait 100]] [[say Never]]'")?;
        driver.fails("restart project", 1, "in a turn")?;
        driver.ok("interrupt project")?;
        driver.expect("project", "state", "idle")?;
        driver.turn("project", "Third")?;

        driver.ok("stop project")?;
        agent.see(Sign::ProcessGone)?;
        driver.fails("send project 'touch typed'", 4, "exited")?;
        shows("touch typed", false)
    })
}

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn a_first_prompt_outwaits_the_trust_dialog() -> Result<()> {
    let asks_for_trust = |column: &Column| column.words.folder_trust.is_some();
    on_columns(&[Hooks::Off], asks_for_trust, |sandbox, column, _| {
        let driver = Driver::new(sandbox, column)?;
        // One word is typed, and several go as an argument.
        for (name, prompt) in [("typed", "Hello"), ("passed", "Hello there")] {
            sandbox.script(&format!(
                "mkdir ~/{name}; cd ~/{name}; mkdir -p .codex .pi .grok/hooks; : >.grok/hooks/a.json; : >.codex/config.toml; echo {{}} >.pi/settings.json"
            ))?;
            driver.ok(&format!("new {} '{prompt}' --name {name} --cwd ~/{name}", column.engine))?;
            driver.fails(&format!("wait {name}"), 3, "set-up")?;
            let options = driver.row(name)?["dialog"]["options"].clone();
            let is_yes = |label: &String| ["Yes", "Trust"].iter().any(|yes| label.starts_with(yes));
            let yes = serde_json::from_value::<Vec<String>>(options)?
                .iter()
                .position(is_yes)
                .context("no row trusts")?;
            driver.ok(&format!("answer {name} {}", yes + 1))?;
            driver.ok(&format!("wait {name}"))?;
            let prompts: Vec<_> =
                Paddock(sandbox).turns(name)?.into_iter().filter_map(|turn| turn.prompt).collect();
            ensure!(prompts == [prompt], "the prompts were {prompts:?}");
        }
        Ok(())
    })
}

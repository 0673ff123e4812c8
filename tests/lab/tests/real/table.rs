//! Every scenario on every column, with the table of delays.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::columns::Column;
use crate::filter::{self, Hooks};
use crate::paddock::Paddock;
use crate::player::{Player, prepare};
use crate::scenarios::Scenario;

/// Delays beyond this are flagged, and still pass.
const PROMPT_ENOUGH: Duration = Duration::from_secs(1);

#[test]
#[ignore = "needs the real agent CLIs: run scripts/test-real"]
fn paddock_follows_every_scenario() -> Result<()> {
    let (columns, scenarios) = (filter::columns()?, filter::scenarios()?);
    let (mut tables, mut failures) = (String::new(), Vec::new());
    for hooks in filter::hooks()? {
        let mut cells = Vec::new();
        for column in &columns {
            let played = play_column(column, hooks, &scenarios);
            for (scenario, cell) in scenarios.iter().zip(&played) {
                if let Cell::Failed(error) = cell {
                    failures.push(format!(
                        "{}, hooks {}, {}: {error:#}",
                        column.name,
                        hooks.name(),
                        scenario.name
                    ));
                }
            }
            cells.push(played);
        }
        tables += &render(hooks, &columns, &scenarios, &cells);
    }
    for failure in &failures {
        println!("\nFAILED {failure}");
    }
    println!("{tables}");
    ensure!(failures.is_empty(), "{} failed; each is described above the table", failures.len());
    Ok(())
}

enum Cell {
    Passed(Vec<Duration>),
    Failed(anyhow::Error),
    Lacks,
    NotRun,
}

impl Cell {
    fn text(&self) -> String {
        match self {
            Self::Passed(delays) => {
                let seconds = |delay: &Duration| {
                    format!("{:.2}{}", delay.as_secs_f64(), if *delay > PROMPT_ENOUGH { "!" } else { "" })
                };
                delays.iter().map(seconds).collect::<Vec<_>>().join(" ")
            }
            Self::Failed(_) => "FAILED".to_owned(),
            Self::Lacks => "lacks".to_owned(),
            Self::NotRun => "NOT RUN".to_owned(),
        }
    }
}

fn play_column(column: &'static Column, hooks: Hooks, scenarios: &[&Scenario]) -> Vec<Cell> {
    println!("\n{}, hooks {}", column.name, hooks.name());
    let mut cells = Vec::new();
    // A failure may leave a turn running in a shared server, so the next scenario gets a fresh sandbox.
    while cells.len() < scenarios.len() {
        if let Err(error) = play_until_failure(column, hooks, &scenarios[cells.len()..], &mut cells) {
            cells.push(Cell::Failed(error.context("cannot start")));
            cells.resize_with(scenarios.len(), || Cell::NotRun);
        }
    }
    cells
}

/// One agent plays the scenarios in a row, and another takes over when it has exited.
fn play_until_failure(
    column: &'static Column,
    hooks: Hooks,
    scenarios: &[&Scenario],
    cells: &mut Vec<Cell>,
) -> Result<()> {
    let sandbox = prepare(column, hooks)?;
    let features = Paddock(&sandbox).features(column.engine)?;
    Paddock(&sandbox).run(&["daemon", "start"])?;
    Paddock(&sandbox).follow()?;
    let mut told = 0;
    let mut player = Player::start(&sandbox, column)?;
    let mut has_exited = false;
    for scenario in scenarios {
        let mut needs = scenario.needs.into_iter().chain((hooks == Hooks::On).then_some("hooks"));
        let cell = if needs.all(|need| features.iter().any(|feature| feature == need)) {
            if has_exited {
                player = Player::start(&sandbox, column)?;
            }
            player.via_stream = filter::via_stream()?;
            let played = player.play(scenario.steps);
            has_exited = !player.agent.is_running();
            played.map_or_else(Cell::Failed, Cell::Passed)
        } else {
            Cell::Lacks
        };
        let events = Paddock(&sandbox).streamed()?;
        let states = events[told..].iter().map(|row| {
            row.waiting_for
                .as_ref()
                .or(row.outcome.as_ref())
                .filter(|_| row.state != "exited")
                .unwrap_or(&row.state)
                .as_str()
        });
        println!("  {:<18}{:<18}{}", scenario.name, cell.text(), states.collect::<Vec<_>>().join(" > "));
        told = events.len();
        cells.push(cell);
        if let Some(Cell::Failed(_)) = cells.last() {
            break;
        }
    }
    Ok(())
}

fn render(hooks: Hooks, columns: &[&Column], scenarios: &[&Scenario], cells: &[Vec<Cell>]) -> String {
    let mut grid = vec![vec!["scenario".to_owned()]];
    grid[0].extend(columns.iter().map(|column| column.name.to_owned()));
    for (index, scenario) in scenarios.iter().enumerate() {
        let mut line = vec![scenario.name.to_owned()];
        line.extend(cells.iter().map(|column| column[index].text()));
        grid.push(line);
    }
    let width = |index: usize| grid.iter().map(|line| line[index].len()).max().unwrap_or(0);
    let mut table = format!(
        "\nHooks {}: seconds until Paddock showed each state of the scenario (! is over {PROMPT_ENOUGH:?})\n",
        hooks.name()
    );
    for line in &grid {
        let padded: Vec<_> =
            line.iter().enumerate().map(|(at, text)| format!("{text:<0$}", width(at))).collect();
        table += padded.join("   ").trim_end();
        table.push('\n');
    }
    table
}

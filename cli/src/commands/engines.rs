use anyhow::Result;
use paddock_engines::{Feature, Mode, engines};
use serde::Serialize;

use super::Context;
use crate::ui::{self, Cell, Table, words};

#[derive(Serialize)]
struct Row {
    name: &'static str,
    title: &'static str,
    /// Its program is on the caller's `PATH`.
    installed: bool,
    /// `None` if Paddock follows public descriptions only.
    tested_with: Option<&'static str>,
    modes: Vec<Mode>,
    resume: bool,
    relay: bool,
    features: &'static [Feature],
    /// Where its history is, in each home that has any.
    homes: Vec<String>,
}

pub fn run(context: &mut Context) -> Result<()> {
    let homes = context.homes()?;
    let rows = engines().iter().map(|engine| {
        let own =
            homes.iter().filter(|known| known.engine.name() == engine.name() && known.home.data.exists());
        Row {
            name: engine.name(),
            title: engine.title(),
            installed: which::which(engine.program().name)
                .is_ok_and(|file| engine.is_installed_as(&file, &context.env)),
            tested_with: engine.tested_with(),
            modes: engine.launcher().modes().collect(),
            resume: engine.launcher().can_resume(),
            relay: engine.launcher().relay.is_some(),
            features: engine.features(),
            homes: own.map(|known| known.home.data.display().to_string()).collect(),
        }
    });
    if context.ui.json {
        return context.ui.json(&rows.collect::<Vec<_>>());
    }
    let mark = |has| if has { Cell::new(ui::GOOD, "yes") } else { Cell::new(ui::DIM, "no") };
    let line = |row: Row| {
        [
            Cell::plain(row.name),
            mark(row.installed),
            row.tested_with.map_or_else(|| Cell::new(ui::DIM, "never run"), Cell::plain),
            Cell::plain(row.modes.iter().map(Mode::to_string).collect::<Vec<_>>().join(" ")),
            mark(row.resume),
            mark(row.relay),
            mark(row.features.contains(&Feature::Usage)),
            Cell::plain(row.homes.iter().map(words::short_path).collect::<Vec<_>>().join(", ")),
        ]
    };
    Table {
        headings: ["ENGINE", "INSTALLED", "TESTED WITH", "MODES", "RESUME", "RELAY", "TOKENS", "HISTORY"],
        rows: rows.map(line).collect(),
    }
    .print(&mut context.ui)?;
    if engines().iter().any(|engine| engine.tested_with().is_none()) {
        context
            .ui
            .line(ui::DIM, "\nFor an engine that was never run, Paddock follows public descriptions only.")?;
    }
    Ok(())
}

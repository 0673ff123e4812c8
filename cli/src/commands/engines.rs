use anyhow::Result;
use paddock_engines::{Feature, engines};
use serde::Serialize;

use super::Context;
use crate::ui::{self, Cell, Table, words};

#[derive(Serialize)]
struct Row {
    name: &'static str,
    title: &'static str,
    /// Its program is on the caller's `PATH`.
    installed: bool,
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
            installed: which::which(engine.program().name).is_ok(),
            features: engine.features(),
            homes: own.map(|known| known.home.data.display().to_string()).collect(),
        }
    });
    if context.ui.json {
        return context.ui.json(&rows.collect::<Vec<_>>());
    }
    let line = |row: Row| {
        [
            Cell::plain(row.name),
            Cell::plain(row.title),
            if row.installed { Cell::new(ui::GOOD, "yes") } else { Cell::new(ui::DIM, "no") },
            Cell::plain(row.features.iter().map(Feature::to_string).collect::<Vec<_>>().join(", ")),
            Cell::plain(row.homes.iter().map(words::short_path).collect::<Vec<_>>().join(", ")),
        ]
    };
    Table {
        headings: ["ENGINE", "PRODUCT", "INSTALLED", "FEATURES", "HISTORY"],
        rows: rows.map(line).collect(),
    }
    .print(&mut context.ui)
}

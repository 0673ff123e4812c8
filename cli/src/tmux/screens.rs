//! Reading many panes at once.

use std::collections::{BTreeMap, HashMap};

use paddock_engines::{Key, Screen, Time};

use super::{Pane, Tmux};

/// What each pane shows, under the name that it was given with. One call is made to each server.
pub fn capture<'a>(panes: impl Iterator<Item = (String, &'a Pane)>) -> HashMap<String, Screen> {
    let mut by_server: BTreeMap<&str, Vec<(String, &Pane)>> = BTreeMap::new();
    panes.for_each(|(name, pane)| by_server.entry(&pane.socket).or_default().push((name, pane)));
    // No screen can hold a mark that is made afresh for each call.
    let mark = Key::of(Time::now().0.to_le_bytes()).to_string();
    let heading = format!("{mark}#{{pane_pid}} #{{pane_title}}");
    let mut screens = HashMap::new();
    for (socket, panes) in by_server {
        let tmux = panes.iter().fold(Tmux::on(Some(socket)), |tmux, (_, pane)| {
            tmux.then(&["display-message", "-p", "-t", &pane.id, &heading]).then(&[
                "capture-pane",
                "-p",
                "-e",
                "-t",
                &pane.id,
            ])
        });
        let output = tmux.ask().unwrap_or_default();
        for ((name, pane), shown) in panes.into_iter().zip(output.split(&mark).skip(1)) {
            if let Some((title, text)) =
                shown.strip_prefix(&format!("{} ", pane.pid)).and_then(|rest| rest.split_once('\n'))
            {
                screens.insert(name, Screen::styled(title, text));
            }
        }
    }
    screens
}

//! tmux panes: which there are, and what they show.

pub mod relays;
pub mod worktrees;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use paddock_engines::{Env, Key, Screen, Time};
use serde::{Deserialize, Serialize};
use tmux_interface::{CapturePane, DisplayMessage, ListPanes, Tmux};

/// A server that takes longer is treated as one that did not answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// Pane ids start again with each server, so a pane is also known by the process that it was made for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub socket: String,
    pub id: String,
    pub pid: u32,
}

/// The socket of the tmux server that a process with this environment runs under.
pub fn socket_of(env: &Env) -> Option<String> {
    env.get("TMUX")?.to_str()?.rsplitn(3, ',').last().map(str::to_owned)
}

/// A server's panes. `None` means unknown, not that there are none.
pub fn list(socket: &str) -> Option<Vec<Pane>> {
    let output = run(server(socket).command(ListPanes::new().all().format("#{pane_id} #{pane_pid}")))?;
    let pane = |line: &str| {
        let (id, pid) = line.split_once(' ')?;
        Some(Pane { socket: socket.to_owned(), id: id.to_owned(), pid: pid.parse().ok()? })
    };
    Some(output.lines().filter_map(pane).collect())
}

/// What each pane shows, under the name that it was given with. One call is made to each server.
pub fn capture<'a>(panes: impl Iterator<Item = (String, &'a Pane)>) -> HashMap<String, Screen> {
    let mut by_server: BTreeMap<&str, Vec<(String, &Pane)>> = BTreeMap::new();
    panes.for_each(|(name, pane)| by_server.entry(&pane.socket).or_default().push((name, pane)));
    // No screen can hold a mark that is made afresh for each call.
    let mark = Key::of(Time::now().0.to_le_bytes()).to_string();
    let mut screens = HashMap::new();
    for (socket, panes) in by_server {
        let mut tmux = server(socket);
        for (_, pane) in &panes {
            let heading = DisplayMessage::new()
                .print()
                .target_pane(&pane.id)
                .message(format!("{mark}#{{pane_pid}} #{{pane_title}}"));
            tmux = tmux.add_command(heading).add_command(CapturePane::new().stdout().target_pane(&pane.id));
        }
        let output = run(tmux).unwrap_or_default();
        for ((name, pane), shown) in panes.into_iter().zip(output.split(&mark).skip(1)) {
            if let Some((title, text)) =
                shown.strip_prefix(&format!("{} ", pane.pid)).and_then(|rest| rest.split_once('\n'))
            {
                screens.insert(name, Screen { title: title.to_owned(), text: text.to_owned() });
            }
        }
    }
    screens
}

fn server(socket: &str) -> Tmux<'_> {
    Tmux::new().force_utf8().socket_path(socket)
}

/// What tmux printed, if anything. A list of commands that fails part of the way still gives that part.
fn run(tmux: Tmux) -> Option<String> {
    crate::child::output(&mut tmux.into_command(), PATIENCE)
}

use anyhow::{Result, ensure};

use super::{Context, values};
use crate::exit::Exit;
use crate::panes::{Deadline, Manner};
use crate::recap::Recap;
use crate::recap::route::{self, Candidate};
use crate::ui::{self, Cell, Table};
use crate::usage::ALWAYS;

/// Each is a request to a model.
const MOST_ASKED: usize = 8;
/// A model's mark, less this, is a score. So only a mark of seven or more can be a pick.
const INDIFFERENT: f64 = 5.0;

/// Find the running agent that a message belongs to
#[derive(clap::Args)]
pub struct Args {
    /// The message. `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Send it there, unless there is doubt
    #[arg(long)]
    send: bool,
    /// Ask each agent's own model how well the message fits that agent
    #[arg(long)]
    ai: bool,
}

pub fn run(context: &mut Context, args: Args) -> Result<()> {
    let (message, control) = (values::prompt(&args.text)?, context.control()?);
    let mut agents = context.agents(false)?;
    agents.retain(|known| {
        known.agent.is_live() && known.agent.pane.is_some() && !control.is_caller(&known.agent)
    });
    ensure!(!agents.is_empty(), "no agent is running in tmux");
    let (history, (_, prices)) = (crate::store::History::open(&context.folders)?, context.pricing()?);
    let mut stories = Vec::new();
    for known in &agents {
        let session = known.agent.conversation(&history)?;
        let recap =
            session.as_ref().map(|session| Recap::of(&history, &prices, session, &ALWAYS, Some(&known.view)));
        stories.push(session.zip(recap.transpose()?));
    }
    let told = agents.iter().zip(&stories);
    let views: Vec<_> =
        told.clone().map(|(known, story)| (&known.view, story.as_ref().map(|(_, recap)| recap))).collect();
    let mut candidates = route::rank(message.text(), &views);
    if args.ai {
        let judge = |Candidate { name, .. }: &Candidate| {
            let (known, story) = told.clone().find(|(known, _)| known.view.name == *name)?;
            let (session, recap) = story.as_ref()?;
            let mark =
                recap.fit(message.text(), &|prompt| control.consult(session, Some(&known.agent), prompt));
            Some(mark.map(|mark| Candidate {
                name: name.clone(),
                score: (f64::from(mark) - INDIFFERENT).max(0.0),
                why: format!("its model gives it {mark} of 10"),
            }))
        };
        match candidates.iter().take(MOST_ASKED).filter_map(judge).collect::<Result<Vec<_>>>() {
            Ok(judged) => candidates = judged,
            Err(error) => ui::hint(&format!("Going by words alone: {error:#}")),
        }
        route::sort(&mut candidates);
    }

    let pick = route::pick(&candidates);
    let target =
        pick.and_then(|pick| agents.iter().find(|known| known.view.name == pick.name)).filter(|_| args.send);
    if !context.ui.json {
        print(&mut context.ui, pick, &candidates)?;
    }
    let sent = target
        .map(|known| control.send(&known.agent, &message, Manner::InTurn, Deadline::NEVER))
        .transpose()?;
    if context.ui.json {
        let name = pick.map(|pick| &pick.name);
        context
            .ui
            .json(&serde_json::json!({"pick": name, "sent": sent.is_some(), "candidates": candidates}))?;
    }
    match pick {
        None if args.send => {
            Err(Exit::NeedsUser.because("nothing was sent, since no agent stands out: use `paddock send`"))
        }
        _ => Ok(()),
    }
}

fn print(ui: &mut ui::Ui, pick: Option<&Candidate>, candidates: &[Candidate]) -> Result<()> {
    if let Some(Candidate { name, why, .. }) = pick {
        return ui.part(ui::BOLD, name).and(ui.line(ui::PLAIN, &format!(": {why}"))).and(ui.flush());
    }
    let row = |candidate: &Candidate| [Cell::plain(&candidate.name), Cell::plain(&candidate.why)];
    Table { headings: ["COULD BE", "WHY"], rows: candidates.iter().map(row).collect() }.print(ui)?;
    ui.flush()
}

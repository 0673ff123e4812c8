//! The scenarios, as data that names no engine.

use Action::*;
use Sign::*;
use Step::*;

use crate::paddock::State::{self, *};

pub struct Scenario {
    pub name: &'static str,
    /// The feature, as `paddock engines` names it, without which an engine lacks this scenario.
    pub needs: Option<&'static str>,
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Types a prompt that scripts the model. `{ask}` and `{delegate}` stand for the engine's own tool calls.
    /// `{gate}` is a silent command that runs until `Do(OpenGate)`.
    Prompt(&'static str),
    Do(Action),
    /// Waits for the truth, without asking Paddock.
    See(Sign),
    /// Waits for the truth, then measures how long `paddock ls` takes to show the state.
    Expect(Sign, State),
    /// `paddock ls` shows the state at every look for a while.
    Stays(State),
    /// The session that `paddock ls` gives the agent ends with the latest prompt.
    OwnsLastPrompt,
    /// The agent's session has an event of this type.
    HasEvent(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Approve,
    Deny,
    Answer,
    ToggleQuestionMode,
    Escape,
    Interrupt,
    ClearDraft,
    OpenGate,
    TrustFolder,
    TrustHooks,
    Compact,
    NewSession,
    Quit,
    Kill,
}

/// Something true of the agent, learned without Paddock.
#[derive(Clone, Copy, Debug)]
pub enum Sign {
    /// The prompt box is up and no turn is running.
    Ready,
    Busy,
    /// The `{gate}` command is running.
    AtGate,
    /// The first line of the reply, `Begun`, is on the screen and the turn goes on.
    Replying,
    /// The reply `Finished` is on the screen and the turn is over.
    Answered,
    ApprovalDialog,
    QuestionDialog,
    TrustDialog,
    HookReview,
    ErrorShown,
    Compacted,
    /// The conversation has left the screen.
    Cleared,
    ProcessGone,
}

pub const QUICK_TURN: &str = "[[say Finished]]";
pub const GATED_TURN: &str = "[[run {gate}]] [[say Finished]]";
pub const DELEGATING_TURN: &str = "{delegate} [[say Finished]]";
/// The set-ups make `touch` need approval.
const ASKING_TURN: &str = "[[run touch marker && {gate}]] [[say Finished]]";
const UNANSWERED_TURN: &str = "[[wait 60]] [[say Finished]]";

/// In the order played. Each begins and ends at the prompt box, or ends the agent, so any subset works.
pub const SCENARIOS: &[Scenario] = &[
    Scenario { name: "start-up", needs: None, steps: &[Expect(Ready, Idle), Stays(Idle)] },
    Scenario {
        name: "plain-turn",
        needs: None,
        // The reply takes as long as Paddock may lag, so that a slow machine cannot miss the turn.
        steps: &[
            Prompt("[[wait 5]] [[say Finished]]"),
            Expect(Busy, Working),
            Expect(Answered, Completed),
            OwnsLastPrompt,
        ],
    },
    Scenario {
        name: "silent-tool",
        needs: None,
        steps: &[
            Prompt(GATED_TURN),
            Expect(AtGate, Working),
            Stays(Working),
            Do(OpenGate),
            Expect(Answered, Completed),
        ],
    },
    Scenario {
        name: "approval-granted",
        needs: Some("approvals"),
        steps: &[
            Prompt(ASKING_TURN),
            Expect(ApprovalDialog, WaitingForApproval),
            Stays(WaitingForApproval),
            Do(Approve),
            Expect(AtGate, Working),
            Stays(Working),
            Do(OpenGate),
            Expect(Answered, Completed),
        ],
    },
    Scenario {
        name: "approval-denied",
        needs: Some("approvals"),
        steps: &[
            Prompt(ASKING_TURN),
            Expect(ApprovalDialog, WaitingForApproval),
            Do(Deny),
            Expect(Ready, Interrupted),
        ],
    },
    Scenario {
        name: "question",
        needs: Some("questions"),
        steps: &[
            Do(ToggleQuestionMode),
            Prompt("{ask} [[say Finished]]"),
            Expect(QuestionDialog, WaitingForAnswer),
            Stays(WaitingForAnswer),
            Do(Answer),
            Expect(Answered, Completed),
            Do(ToggleQuestionMode),
        ],
    },
    Scenario {
        name: "esc-mid-reply",
        needs: None,
        // Claude and Codex draw a reply only in whole lines.
        steps: &[
            Prompt("[[stall 60]] [[say Begun\n\nand cut off]]"),
            Expect(Replying, Working),
            Do(Interrupt),
            Expect(Ready, Interrupted),
            // Qwen puts the prompt back in the box.
            Do(ClearDraft),
        ],
    },
    Scenario {
        name: "esc-before-reply",
        needs: None,
        steps: &[
            Prompt(UNANSWERED_TURN),
            Expect(Busy, Working),
            Do(Interrupt),
            Expect(Ready, Interrupted),
            // Claude puts the prompt back in the box.
            Do(ClearDraft),
        ],
    },
    Scenario {
        name: "esc-mid-dialog",
        needs: Some("approvals"),
        steps: &[
            Prompt(ASKING_TURN),
            Expect(ApprovalDialog, WaitingForApproval),
            Do(Escape),
            Expect(Ready, Interrupted),
        ],
    },
    Scenario {
        name: "api-error",
        needs: None,
        steps: &[Prompt("[[fail 400]]"), Expect(ErrorShown, Failed), Stays(Failed)],
    },
    Scenario {
        name: "sub-agent",
        needs: Some("subagents"),
        // The child runs the gate. An agent whose child is at work is not done, even if its own turn is.
        steps: &[
            Prompt(DELEGATING_TURN),
            Expect(AtGate, Working),
            Stays(Working),
            Do(OpenGate),
            Expect(Answered, Completed),
            OwnsLastPrompt,
        ],
    },
    Scenario {
        name: "compaction",
        needs: Some("compaction"),
        steps: &[
            Prompt(GATED_TURN),
            See(AtGate),
            Do(OpenGate),
            See(Answered),
            Do(Compact),
            Expect(Compacted, Idle),
            HasEvent("compaction"),
            Stays(Idle),
        ],
    },
    Scenario {
        name: "new-session",
        needs: None,
        steps: &[
            Prompt(QUICK_TURN),
            See(Answered),
            OwnsLastPrompt,
            Do(NewSession),
            Expect(Cleared, Idle),
            Prompt(GATED_TURN),
            Expect(AtGate, Working),
            Do(OpenGate),
            Expect(Answered, Completed),
            OwnsLastPrompt,
        ],
    },
    Scenario {
        name: "exit",
        needs: None,
        steps: &[Expect(Ready, Idle), Do(Quit), Expect(ProcessGone, Exited)],
    },
    Scenario {
        name: "kill-9",
        needs: None,
        steps: &[Prompt(UNANSWERED_TURN), Expect(Busy, Working), Do(Kill), Expect(ProcessGone, Exited)],
    },
];

// Installed by Paddock; `paddock hooks uninstall` removes it.
// It appends one short line to Paddock's hook log when a turn starts, asks or ends. It records no text.
import { log } from "../common/hook-log.js"

/** What each event means. An automatic compaction is part of a turn. @type {Record<string, (event: any) => object | undefined>} */
const SIGNALS = {
  session_start: () => ({ is: "ready" }),
  agent_start: () => ({ is: "busy" }),
  agent_settled: (event) => ({ is: "settled", outcome: event.aborted ? "interrupted" : null }),
  ui_prompt_start: (event) => ({ is: "asked", id: "dialog", needs: event.kind === "confirm" ? "approval" : "question" }),
  ui_prompt_end: () => ({ is: "answered", id: "dialog" }),
  session_before_compact: (event) => (event.reason === "manual" ? { is: "busy" } : undefined),
  session_compact: (event) => (event.reason === "manual" ? { is: "settled" } : undefined),
  session_compact_failed: (event) => (event.reason === "manual" ? { is: "settled" } : undefined),
  // A signal gives the reason "quit" too, but only on a real quit has the terminal been restored by now.
  session_shutdown: (event) => ({ is: event.reason === "quit" && process.stdin.isRaw === false ? "quit" : "closed" }),
}

/** Returns nothing, since a handler's result steers Pi. @param {string} name @param {any} event @param {any} context */
function note(name, event, context) {
  try {
    log({
      event: name,
      session: context.sessionManager.getSessionId(),
      transcript: context.sessionManager.getSessionFile(),
      headless: context.hasUI === false || (context.mode ?? "tui") !== "tui",
      signal: SIGNALS[name](event),
    })
  } catch {
    // Paddock must never cost the user a prompt.
  }
}

/** @param {{on: (name: string, handler: (event: any, context: any) => void) => void}} pi */
export default function (pi) {
  for (const name of Object.keys(SIGNALS)) {
    try {
      pi.on(name, (event, context) => note(name, event, context))
    } catch {
      // A throw while loading would stop Pi from starting.
    }
  }
}

// Installed by Paddock; `paddock hooks uninstall` removes it.
// It appends one short line to Paddock's hook log when a turn starts, asks or ends. It records no text.
import { closeSync, openSync } from "node:fs"
import { log } from "../common/hook-log.js"

// Under --auto, the agent asks for permission and at once answers itself.
const HOLD_MS = 250

/** Sub-agents' sessions, each with its parent. @type {Map<string, string>} */
const parents = new Map()
/** Busy sessions, each with the outcome that it would have if it stopped now. @type {Map<string, string | null>} */
const busy = new Map()
/** Requests for permission that are not yet logged, each with its session. @type {Map<string, string>} */
const held = new Map()

/** @param {string} session */
function topLevel(session) {
  while (parents.has(session)) session = parents.get(session) ?? ""
  return session
}

/** @param {string} event @param {string} [session] @param {object} [signal] */
function note(event, session, signal) {
  log({ event, session: session && topLevel(session), signal })
}

/** @param {string} event @param {string} session @param {string} status */
function changed(event, session, status) {
  if (parents.has(session)) return
  if (status !== "idle") {
    if (!busy.has(session)) note(event, session, { is: "busy" })
    busy.set(session, "completed")
  } else if (busy.has(session)) {
    note(event, session, { is: "settled", outcome: busy.get(session) })
    busy.delete(session)
    for (const [request, asker] of held) if (topLevel(asker) === session) held.delete(request)
  }
  // Esc during a retry is followed by idle alone.
  if (status === "retry") busy.set(session, "interrupted")
}

/** @param {string} type @param {any} about */
function heard(type, about) {
  const session = about.sessionID
  /** @param {string} outcome */
  const wouldEnd = (outcome) => busy.has(session) && busy.set(session, outcome)
  switch (type) {
    case "session.created":
    case "session.updated":
      if (about.info?.parentID) parents.set(about.info.id, about.info.parentID)
      break
    case "session.status":
      changed(type, session, about.status.type)
      break
    case "session.error":
      wouldEnd(about.error?.name === "MessageAbortedError" ? "interrupted" : "failed")
      break
    case "permission.asked": {
      const ask = () => held.delete(about.id) && note(type, session, { is: "asked", id: about.id, needs: "approval" })
      held.set(about.id, session)
      setTimeout(ask, HOLD_MS)
      break
    }
    case "question.asked":
      note(type, session, { is: "asked", id: about.id, needs: "question" })
      break
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      if (about.reply === "reject" || type === "question.rejected") wouldEnd("interrupted")
      if (!held.delete(about.requestID)) note(type, session, { is: "answered", id: about.requestID })
      break
  }
}

/** The agent shuts down in the same way when its terminal is taken from it. */
function hasTerminal() {
  try {
    closeSync(openSync("/dev/tty", "r"))
    return true
  } catch {
    return false
  }
}

export const Paddock = async () => {
  note("loaded")
  return {
    /** @param {{event: {type: string, properties: any}}} input */
    event: async (input) => {
      try {
        heard(input.event.type, input.event.properties)
      } catch {
        // An event of an unexpected shape says nothing of the state.
      }
    },
    dispose: async () => note("dispose", undefined, { is: hasTerminal() ? "quit" : "closed" }),
  }
}

// Installed by Paddock; `paddock hooks uninstall` removes it.
// Amp keeps no transcript on this machine, so this writes one that only you can read: prompts, replies and
// tool calls, and never a tool's output. It also logs when a turn starts, asks and ends.
// It does not listen to `tool.call`, whose handler has to allow or refuse the tool.
import { appendFileSync, mkdirSync } from "node:fs"
import { log } from "../common/hook-log.js"

export const description = "Lets Paddock follow your threads"

const FOLDER = "{{data}}"
/** The most that Amp gives in one call. */
const PAGE = 20
/** @type {Record<string, string>} */
const OUTCOMES = { done: "completed", cancelled: "interrupted", error: "failed" }

/** Well-known token shapes. */
const SECRETS = "{{secrets}}"

/** @param {string} _ @param {unknown} value */
const masked = (_, value) => (typeof value === "string" ? value.replace(new RegExp(SECRETS, "g"), "[masked]") : value)

/** A throw, or a value returned, would steer Amp. @param {(...args: any[]) => unknown} act */
const quietly = (act) => (/** @type {any[]} */ ...args) => {
  try {
    Promise.resolve(act(...args)).catch(() => {})
  } catch {
    // Paddock must never cost the user a prompt.
  }
}

class Thread {
  /** The open turn. Its prompt's id is unknown if Amp skipped `agent.start`.
   * @type {{prompt?: string, began: Date, isListed: boolean, written: Map<string, string>} | undefined} */
  turn = undefined
  /** The prompts of turns that are over. Amp can start and end one twice. */
  ended = new Set()
  hasHeader = false
  isAsking = false
  /** @type {string | undefined} */
  parent = undefined

  /** @param {any} amp @param {string} id @param {any} remote */
  constructor(amp, id, remote) {
    this.amp = amp
    this.id = id
    this.remote = remote
    this.file = `${FOLDER}/${encodeURIComponent(id)}.jsonl`
    quietly(() => remote.state.subscribe(quietly((state) => this.enter(state))))()
    quietly(() => remote.title.subscribe(quietly((title) => title && this.write({ type: "thread", title }))))()
    quietly(async () => {
      this.parent = (await remote.parentThreadID()) ?? undefined
      if (this.parent) this.write({ type: "thread", parent: this.parent })
    })()
  }

  /** @param {object} record */
  write(record, at = new Date()) {
    const records = [record]
    if (!this.hasHeader) {
      const root = this.amp.system?.workspaceRoot
      records.unshift({ type: "thread", cwd: root ? this.amp.helpers.filePathFromURI(root) : process.env.PWD })
      mkdirSync(FOLDER, { recursive: true, mode: 0o700 })
    }
    appendFileSync(this.file, records.map((fields) => `${JSON.stringify({ at, ...fields }, masked)}\n`).join(""), { mode: 0o600 })
    this.hasHeader = true
  }

  /** Writes a part of the open turn, unless it stands as it was written. @param {{type: string, id: string} & Record<string, unknown>} record */
  note(record) {
    const [name, text] = [`${record.type} ${record.id}`, JSON.stringify(record)]
    if (!this.turn?.prompt || this.turn.written.get(name) === text) return
    this.write(record, record.type === "prompt" ? this.turn.began : new Date())
    this.turn.written.set(name, text)
  }

  /** One process runs many threads, and only the one on screen is its agent's. @param {string} event @param {object} signal */
  signal(event, signal) {
    const shown = this.amp.activeThread?.current?.id
    if (shown ? shown === this.id : !this.parent) log({ event, pid: process.ppid, session: this.id, transcript: this.file, signal })
  }

  /** @param {string} event @param {string} [prompt] */
  begin(event, prompt) {
    if (!this.turn || (prompt && this.turn.prompt && prompt !== this.turn.prompt)) {
      this.turn = { began: new Date(), isListed: false, written: new Map() }
      this.signal(event, { is: "turn_started" })
    }
    return this.turn
  }

  /** @param {string} event @param {{id: string | number, message: string}} prompt */
  start(event, { id, message }) {
    if (this.ended.has(`${id}`)) return
    this.begin(event, `${id}`).prompt = `${id}`
    this.note({ type: "prompt", id: `${id}`, text: message })
  }

  /** @param {string} state */
  enter(state) {
    const isAsking = state === "awaiting-approval"
    if (state === "running") this.begin("state")
    if (isAsking !== this.isAsking) this.signal("state", isAsking ? { is: "asked", id: "tool", needs: "approval" } : { is: "answered", id: "tool" })
    this.isAsking = isAsking
    // A turn that only the state opened may get no `agent.end`.
    if ((state === "idle" || state === "error") && this.turn && !this.turn.prompt) {
      this.signal("state", { is: "turn_ended", outcome: OUTCOMES[state === "idle" ? "done" : state] })
      this.turn = undefined
    }
    return this.fetch()
  }

  /** Amp has no event for replies, nor for tools that run on its servers. */
  async fetch() {
    const turn = this.turn
    if (!turn?.prompt) return
    /** @type {any[]} */
    const messages = await this.remote.messages({ from: "end", limit: PAGE, full: true })
    // Until the prompt has been seen among them, they may all belong to earlier turns.
    turn.isListed ||= messages.some((message) => `${message.id}` === turn.prompt)
    if (turn === this.turn && turn.isListed) this.record(messages)
  }

  /** Writes what follows the open turn's prompt. @param {any[]} messages */
  record(messages) {
    const start = messages.findIndex((message) => `${message.id}` === this.turn?.prompt) + 1
    for (const { id, role, content } of messages.slice(start)) {
      for (const [index, block] of content.entries()) {
        const { type, text, thinking, name, input } = block
        if (type === "tool_result") this.result(block)
        else if (role === "assistant") this.note({ type: "reply", id: `${id}/${index}`, block: { type, text, thinking, id: block.id, name, input } })
        else if (role === "user" && type === "text" && index === 0) this.note({ type: "steer", id: `${id}`, text })
      }
    }
  }

  /** @param {{toolUseID: string, status: string}} result */
  result({ toolUseID, status }) {
    if (status in OUTCOMES) this.note({ type: "result", id: toolUseID, status })
  }

  /** Writes at once, since a headless Amp may exit next. @param {any} event */
  end(event) {
    if (this.ended.has(`${event.id}`)) return
    try {
      this.start("agent.end", event)
      this.record(event.messages ?? [])
      this.write({ type: "end", status: event.status })
    } finally {
      this.ended.add(`${event.id}`)
      this.turn = undefined
      this.signal("agent.end", { is: "turn_ended", outcome: OUTCOMES[event.status] ?? "completed" })
    }
  }
}

/** @param {any} amp */
export default function (amp) {
  /** @type {Map<string, Thread>} */
  const threads = new Map()
  /** @param {string} name @param {(thread: Thread, event: any) => unknown} handle @param {object} [reply] */
  const on = (name, handle, reply) => {
    const hear = quietly((event, context) => {
      const id = event.thread.id
      const thread = threads.get(id) ?? new Thread(amp, id, context.thread)
      threads.set(id, thread)
      return handle(thread, event)
    })
    quietly(() => amp.on(name, (/** @type {any} */ event, /** @type {any} */ context) => hear(event, context) ?? reply))()
  }
  on("session.start", (thread) => thread.signal("session.start", { is: "ready" }))
  on("agent.start", (thread, event) => thread.start("agent.start", event), {})
  on("tool.result", async (thread, event) => {
    await thread.fetch()
    thread.result(event)
  })
  on("agent.end", (thread, event) => thread.end(event))
}

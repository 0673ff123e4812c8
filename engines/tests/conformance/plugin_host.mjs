// Loads a plugin as its vendor would, and gives it recorded events on the recording's own clock.
// Usage: node plugin_host.mjs PLUGIN EVENTS
import { readFileSync } from "node:fs"
import { pathToFileURL } from "node:url"

const plugin = await import(pathToFileURL(process.argv[2]))
const events = readFileSync(process.argv[3], "utf8").trim().split("\n").map((line) => JSON.parse(line))

let now = 0
const timers = new Set()
globalThis.clearTimeout = (timer) => void timers.delete(timer)
globalThis.setTimeout = (run, delay) => {
  const timer = { run, due: now + delay }
  timers.add(timer)
  return timer
}
function advance(to) {
  now = to
  for (const timer of timers) if (timer.due <= now && timers.delete(timer)) timer.run()
}

/** Pi's way: a default export that registers a handler for each event. */
function extension() {
  const handlers = new Map()
  plugin.default({ on: (name, handler) => handlers.set(name, handler) })
  return (name, payload) => {
    const { sessionId, sessionFile, ...context } = payload?.ctx ?? {}
    const sessionManager = payload?.ctx && { getSessionId: () => sessionId, getSessionFile: () => sessionFile }
    return handlers.get(name)?.(payload, { ...context, sessionManager })
  }
}

/** OpenCode's way: every export returns named hooks, one of which hears the bus. */
async function busPlugin() {
  const [start, ...others] = Object.values(plugin)
  if (others.length) throw new Error("each export would be started as a plugin")
  const hooks = await start({})
  return (type, properties) =>
    type.startsWith("hook:") ? hooks[type.slice(5)]?.(properties) : hooks.event({ event: { type, properties } })
}

/** Amp's way: as Pi's, with a thread to ask. `state`, `title` and `stored` change what that thread reports. */
function threadPlugin() {
  const [handlers, listeners, stored, activeThread] = [new Map(), new Map(), new Map(), { current: null }]
  const helpers = { filePathFromURI: (uri) => new URL(uri).pathname }
  const system = { workspaceRoot: "file:///home/dev/project" }
  plugin.default({ on: (name, handler) => handlers.set(name, handler), activeThread, helpers, system })
  if (handlers.has("tool.call")) throw new Error("a handler of tool.call decides on the tool")
  return async (name, payload) => {
    const id = payload?.thread.id
    const observable = (kind) => ({ subscribe: (listener) => listeners.set(`${kind} ${id}`, listener) })
    const thread = {
      state: observable("state"),
      title: observable("title"),
      parentThreadID: async () => payload.parent ?? null,
      messages: async ({ limit }) => (stored.get(id) ?? []).slice(-Math.min(limit, 20)),
    }
    if (name === "session.start" && payload) activeThread.current = payload.thread
    if (name === "stored") stored.set(id, payload?.messages)
    listeners.get(`${name} ${id}`)?.(payload[name])
    const reply = await handlers.get(name)?.(payload, { thread })
    await new Promise(setImmediate)
    // Its neutral reply is an empty object.
    return name === "agent.start" && JSON.stringify(reply) === "{}" ? undefined : reply
  }
}

const deliver = plugin.description ? threadPlugin() : plugin.default ? extension() : await busPlugin()
for (const { at, event, payload } of events) {
  advance(at * 1000)
  if ((await deliver(event, payload)) !== undefined) throw new Error(`${event} returned a value, which steers the agent`)
}
advance(Infinity)

// Loads OpenCode plugins or Pi extensions for the stand-in, and hands them one recorded call for each
// line of input. A handler that throws ends the process, so that tests notice.
import { readFileSync } from "node:fs"
import { createInterface } from "node:readline"

const { engine, pid, modules } = JSON.parse(process.env.STAND_IN_SETUP)

// The real agents run modules in their own process, so this one must pass for the stand-in.
Object.defineProperty(process, "pid", { value: pid })

// Each takes a module's exports, and returns the function that delivers a call to it.
const adapters = {
  async opencode(exports) {
    const plugins = []
    for (const plugin of Object.values(exports)) {
      plugins.push(await plugin({ directory: process.cwd(), worktree: "/" }))
    }
    return async (name, payload) => {
      for (const hooks of plugins) {
        if (name.startsWith("hook:")) await hooks[name.slice("hook:".length)]?.(payload, {})
        else await hooks.event?.({ event: { type: name, properties: payload } })
      }
    }
  },

  async pi(exports) {
    const handlers = {}
    await exports.default({ on: (name, handler) => (handlers[name] ??= []).push(handler) })
    return async (name, { ctx, ...event }) => {
      const sessionManager = { getSessionId: () => ctx.sessionId, getSessionFile: () => ctx.sessionFile }
      for (const handler of handlers[name] ?? []) {
        await handler(event, { cwd: ctx.cwd, mode: ctx.mode, hasUI: ctx.hasUI, sessionManager })
      }
    }
  },
}

const receivers = []
for (const path of modules) {
  // Older versions of Node would take a `.js` file for CommonJS.
  const exports = await import(`data:text/javascript;base64,${readFileSync(path, "base64")}`)
  receivers.push(await adapters[engine](exports))
}
for await (const line of createInterface({ input: process.stdin })) {
  const { name, payload } = JSON.parse(line)
  for (const receive of receivers) await receive(name, payload)
  console.log("handled")
}

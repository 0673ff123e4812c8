// Written by Paddock, and loaded only by a Pi that it starts on a relay. It holds no key.
const KEY = Symbol.for("paddock.relay.key")

/** @param {{registerProvider: (name: string, provider: object) => void}} pi */
export default function (pi) {
  // The key leaves the environment, which the agent's commands inherit. A reload runs this again.
  const kept = /** @type {Record<symbol, string | undefined>} */ (/** @type {unknown} */ (globalThis))
  kept[KEY] ??= process.env.PADDOCK_RELAY_KEY
  delete process.env.PADDOCK_RELAY_KEY
  const id = process.env.PADDOCK_RELAY_MODEL
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
  pi.registerProvider("paddock-relay", {
    baseUrl: process.env.PADDOCK_RELAY_URL,
    // Unescaped, `$` names a variable and `!` a command.
    apiKey: kept[KEY]?.replace(/[$!]/g, (sign) => `$${sign}`),
    api: "openai-completions",
    models: [{ id, name: id, reasoning: false, input: ["text"], contextWindow: 128_000, maxTokens: 16_384, cost }],
  })
}

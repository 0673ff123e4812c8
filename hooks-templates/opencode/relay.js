// Written by Paddock, and loaded only by an agent that it starts on a relay. It holds no key.
export const PaddockRelay = async () => ({
  /** Keeps the relay's key from the agent's commands. @param {unknown} _ @param {{env: Record<string, string>}} shell */
  "shell.env": async (_, shell) => {
    shell.env.PADDOCK_RELAY_KEY = ""
  },
})

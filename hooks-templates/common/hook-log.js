import * as logFiles from "node:fs"

/**
 * Appends a line to the day's hook log. A new day deletes those over 30 days old.
 * @param {{event: string, pid?: number, session?: string, transcript?: string, headless?: boolean, signal?: object}} fields
 */
export function log(fields) {
  try {
    const now = new Date()
    const folder = ["{{state}}", "hooks"].join("/")
    const file = `${folder}/${now.toISOString().slice(0, 10)}.jsonl`
    if (!logFiles.existsSync(file)) {
      logFiles.mkdirSync(folder, { recursive: true, mode: 0o700 })
      const oldest = new Date(now.getTime() - 30 * 86_400_000).toISOString().slice(0, 10)
      const expired = logFiles.readdirSync(folder).filter((name) => name.endsWith(".jsonl") && name < oldest)
      for (const name of expired) logFiles.rmSync(`${folder}/${name}`, { force: true })
    }
    const line = { v: 1, at: now, engine: "{{engine}}", pid: process.pid, config: "{{config}}", ...fields }
    logFiles.appendFileSync(file, `${JSON.stringify(line)}\n`, { mode: 0o600 })
  } catch {
    // Paddock must never cost the user a prompt.
  }
}

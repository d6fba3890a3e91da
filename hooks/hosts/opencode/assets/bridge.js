// Written by `compounded install --host opencode`. It hands OpenCode's hooks to compounded, and never fails a session.
import { spawn, spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"

const { root, hook, mcp } = SETTINGS

function ask(payload) {
  return new Promise((resolve) => {
    const child = spawn(hook[0], hook.slice(1), { stdio: ["pipe", "pipe", "ignore"], timeout: 20000 })
    const chunks = []
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.on("error", () => resolve({}))
    child.on("close", () => resolve(parsed(() => Buffer.concat(chunks).toString(), {})))
    child.stdin.end(JSON.stringify(payload))
  })
}

function parsed(read, otherwise) {
  try {
    return JSON.parse(read())
  } catch {
    return otherwise
  }
}

export const Compounded = async ({ client, directory }) => {
  const openings = new Map() // The start context of each session, which is added to every request.
  const parents = new Map() // For a subagent's session, that of the person.
  const continued = new Set()
  let servers = []

  const about = (event, id) => ({
    hook_event_name: event,
    session_id: parents.get(id) ?? id,
    agent_id: parents.has(id) ? id : "",
    cwd: directory,
  })

  async function send(event, id, fields) {
    const reply = await ask({ ...about(event, id), ...fields })
    if (reply.systemMessage) client.tui.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {})
    return reply
  }

  function opening(id, source = "startup") {
    if (!openings.has(id)) openings.set(id, send(parents.has(id) ? "subagent" : "start", id, { source }))
    return openings.get(id)
  }

  function end() {
    for (const id of openings.keys()) {
      if (!parents.has(id)) spawnSync(hook[0], hook.slice(1), { input: JSON.stringify(about("end", id)), timeout: 3000 })
    }
    openings.clear()
  }
  process.on("exit", end)

  return {
    dispose: async () => end(),
    async config(config) {
      if (mcp.length) config.mcp = { compounded: { type: "local", command: mcp }, ...config.mcp }
      servers = Object.keys(config.mcp ?? {})
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), `${root}/skills`] }
      const typed = parsed(() => readFileSync(`${root}/typed.json`, "utf8"), {}).names ?? []
      for (const name of typed) {
        const command = { description: "A learned skill", template: `$learned:${name} $ARGUMENTS` }
        config.command = { [name]: command, ...config.command }
      }
      // OpenCode reads Claude Code's folder of skills too, where our copies may be linked.
      if (typed.length && typeof config.permission !== "string") {
        const own = config.permission?.skill
        const denied = Object.fromEntries(typed.map((name) => [name, "deny"]))
        config.permission = { ...config.permission, skill: { ...(typeof own === "string" ? { "*": own } : own), ...denied } }
      }
    },
    async "shell.env"({ sessionID }, { env }) {
      env.COMPOUNDED_OPENCODE_SESSION = parents.get(sessionID) ?? sessionID ?? ""
      env.PATH = `${env.PATH ?? process.env.PATH}:${root}/bin`
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const { context } = sessionID ? await opening(sessionID) : {}
      if (context) system.push(context)
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      await opening(sessionID)
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      if (!prompt || parents.has(sessionID)) return
      continued.delete(sessionID)
      const { context: text } = await send("prompt", sessionID, { prompt })
      if (text) parts.push({ id: `${parts.at(-1).id}z`, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { reason } = await send("before tool", sessionID, { tool, args, callID, servers })
      if (reason) throw new Error(reason)
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const exit = result?.metadata?.exit
      const { context } = await send("after tool", sessionID, { tool, args, callID, servers, exit, output: tool === "bash" ? result.output : "" })
      if (context && typeof result.output === "string") result.output += `\n\n${context}`
    },
    async event({ event: { type, properties } }) {
      const id = properties?.sessionID
      if (type === "session.created" && properties.info?.parentID) {
        parents.set(id, parents.get(properties.info.parentID) ?? properties.info.parentID)
      } else if (type === "session.compacted") {
        openings.delete(id)
        await opening(id, "compact")
      } else if (type === "session.idle" && !parents.has(id)) {
        const { reason: text } = await send("stop", id, { stop_hook_active: continued.has(id) })
        if (!text) return
        continued.add(id)
        await client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text, synthetic: true }] } })
      }
    },
  }
}

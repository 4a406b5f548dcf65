// Written by Passdown. It hands OpenCode's events to `passdown hook opencode`, and never lets a fault reach the agent.
import { spawn } from "node:child_process"

const PASSDOWN = ["passdown"]
const WATCHED = /^(read|write|edit|multiedit|apply_patch|patch|bash|todowrite|passdown_.*)$/

const ask = (payload) =>
  new Promise((resolve) => {
    let output = ""
    const child = spawn(PASSDOWN[0], [...PASSDOWN.slice(1), "hook", "opencode"], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 5000,
      windowsHide: true,
    })
    child.on("error", () => resolve("{}")).on("close", () => resolve(output || "{}"))
    child.stdout.on("data", (chunk) => (output += chunk))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))

export const Passdown = async ({ client, directory }) => {
  // The plugin may be installed both for the user and in the project.
  const loaded = (globalThis.passdownPlugins ??= new Map())
  if ((loaded.get(directory) ?? import.meta.url) !== import.meta.url) return {}
  loaded.set(directory, import.meta.url)
  if (!(await ask({ hook_event_name: "Load", cwd: directory })).on) return {}

  const sessions = new Map()
  const said = new Map()
  const session = (id) => sessions.get(id) ?? sessions.set(id, { source: "startup" }).get(id)
  const send = async (event, id, fields = {}) => {
    const { parent, agent, model } = session(id)
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id }
    const reply = await ask({ hook_event_name: event, cwd: directory, ...who, agent_type: agent, model, ...fields })
    if (reply.systemMessage) client.tui?.showToast({ body: { message: reply.systemMessage, variant: "info" } })?.catch?.(() => {})
    return { on: reply.on, ...reply.hookSpecificOutput }
  }
  // The system prompt is built before every model call, so the brief is kept: that is quick, and keeps prompt caches.
  const brief = async (id) => {
    const state = session(id)
    state.brief ??= send(state.parent ? "SubagentStart" : "SessionStart", id, { source: state.source })
    return (await state.brief).additionalContext
  }

  return {
    config: async (config) => {
      config.mcp = { passdown: { type: "local", command: [...PASSDOWN, "mcp"] }, ...config.mcp }
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.PASSDOWN_OPENCODE_SESSION = sessionID
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const state = Object.assign(session(sessionID), { agent: message.agent, model: message.model?.modelID })
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      if (!(await brief(sessionID))) state.brief = undefined
      const reply = await send("UserPromptSubmit", sessionID, { prompt: typed?.text })
      if (!reply.on) state.brief = undefined
      if (reply.additionalContext && typed)
        parts.push({ ...typed, id: `${typed.id}p`, text: reply.additionalContext, synthetic: true })
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await brief(sessionID))
      if (text) output.system.push(text)
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      session(sessionID).compacting = true
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const state = session(sessionID)
      if (!state.compacting) return void (state.message = text)
      state.compacting = false
      await send("PostCompact", sessionID, { compact_summary: text })
      Object.assign(state, { source: "compact", brief: undefined })
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!WATCHED.test(tool)) return
      const reply = await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      if (reply.additionalContext) said.set(callID, reply.additionalContext)
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      if (!WATCHED.test(tool)) return
      const tool_response = { output: output.output, exit: output.metadata?.exit }
      const fields = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response }
      const reply = tool === "read" ? {} : await send("PostToolUse", sessionID, fields)
      for (const text of [said.get(callID), reply.additionalContext])
        if (text && typeof output.output === "string") output.output += `\n\n${text}`
      said.delete(callID)
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID, agent } = properties.info
        Object.assign(session(id), { parent: session(parentID).parent ?? parentID, agent })
      } else if (type === "session.idle") {
        const state = session(properties.sessionID)
        await send(state.parent ? "SubagentStop" : "Stop", properties.sessionID, { last_assistant_message: state.message })
      }
    },
    dispose: async () => {
      await Promise.all([...sessions].filter(([, state]) => !state.parent).map(([id]) => send("SessionEnd", id)))
    },
  }
}

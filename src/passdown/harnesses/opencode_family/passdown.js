// Written by Passdown. It hands the harness's events to `passdown hook`, and never lets a fault reach the agent.
import { spawn } from "node:child_process"

const PASSDOWN = ["passdown"]
const WRITTEN_FOR = "opencode"
// Kilo asks its users to bring their OpenCode set-up along.
const HARNESS = process.env.KILO_PID === String(process.pid) ? "kilo" : WRITTEN_FOR
const EDITS = /^(write|edit|multiedit|apply_patch|patch)$/
const OWN = /^passdown_/

// ASKING

export const Passdown = async ({ client, directory }) => {
  // The plugin may be installed both for the user and in the project.
  const loaded = (globalThis.passdownPlugins ??= new Map())
  if ((loaded.get(directory) ?? import.meta.url) !== import.meta.url) return {}
  loaded.set(directory, import.meta.url)
  if (!(await ask({ hook_event_name: "Load", cwd: directory })).on) return {}

  let hasRules // then any call may be held back
  const sessions = new Map()
  const session = (id) =>
    sessions.get(id) ?? sessions.set(id, { source: "startup", unsaid: [] }).get(id)
  const send = async (event, id, fields = {}) => {
    const { parent, agent, model } = session(id)
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id }
    const reply = await ask({ hook_event_name: event, cwd: directory, ...who, agent_type: agent, model, ...fields })
    if (reply.systemMessage) client.tui?.showToast({ body: { message: reply.systemMessage, variant: "info" } })?.catch?.(() => {})
    if (event === "UserPromptSubmit" || reply.rules) hasRules = reply.rules
    return { ...reply, ...reply.hookSpecificOutput }
  }
  // What a hook says is kept for the next tool result or prompt. Hooks are answered in the order that they are sent.
  const tell = async (event, id, fields) => {
    const reply = await send(event, id, fields).catch(() => ({}))
    if (reply.additionalContext) session(id).unsaid.push(reply.additionalContext)
    return reply
  }
  const unsaid = (id) => session(id).unsaid.splice(0).join("\n\n")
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
      if (sessionID) output.env[`PASSDOWN_${HARNESS.toUpperCase()}_SESSION`] = sessionID
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const state = Object.assign(session(sessionID), { agent: message.agent, model: message.model?.modelID })
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      if (!(await brief(sessionID))) state.brief = undefined
      if (!(await tell("UserPromptSubmit", sessionID, { prompt: typed?.text })).on) state.brief = undefined
      const text = typed && unsaid(sessionID)
      if (text) parts.push({ ...typed, id: `${typed.id}p`, text, synthetic: true })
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
      tell("PostCompact", sessionID, { compact_summary: text })
      Object.assign(state, { compacting: false, source: "compact", brief: undefined })
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!(hasRules || tool === "read" || tool === "bash" || EDITS.test(tool) || OWN.test(tool))) return
      const reply = await tell("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      const state = session(sessionID)
      const tool_response = { output: output?.output, exit: output?.metadata?.exit }
      const fields = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response }
      if (OWN.test(tool)) tell("PostToolUse", sessionID, fields)
      else if (tool === "bash" || tool === "todowrite" || EDITS.test(tool)) await tell("PostToolUse", sessionID, fields)
      if (!state.unsaid.length) return
      if (typeof output?.output === "string") output.output += `\n\n${unsaid(sessionID)}`
      else if (Array.isArray(output?.content)) output.content.push({ type: "text", text: unsaid(sessionID) }) // of MCP
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID, agent } = properties.info
        Object.assign(session(id), { parent: session(parentID).parent ?? parentID, agent })
      } else if (type === "session.idle") {
        const state = session(properties.sessionID)
        const fields = { last_assistant_message: state.message, status: state.status }
        state.status = undefined
        tell(state.parent ? "SubagentStop" : "Stop", properties.sessionID, fields)
      } else if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
        session(properties.sessionID).status = "aborted"
      }
    },
    dispose: async () => {
      await Promise.all([queue, ...[...sessions].map(([id, state]) => state.parent || tell("SessionEnd", id))])
      release()
    },
  }
}

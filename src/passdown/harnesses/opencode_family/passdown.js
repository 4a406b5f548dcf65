// Written by Passdown. It hands the harness's events to `passdown hook`, and never lets a fault reach the agent.
import { spawn } from "node:child_process"

const PASSDOWN = ["passdown"]
const WRITTEN_FOR = "opencode"
// Kilo asks its users to bring their OpenCode set-up along.
const HARNESS = process.env.KILO_PID === String(process.pid) ? "kilo" : WRITTEN_FOR
const EDITS = /^(write|edit|multiedit|apply_patch|patch)$/
const OWN = /^passdown_/
const HEARTBEAT = 60_000

const ask = (payload) =>
  new Promise((resolve) => {
    let output = ""
    const child = spawn(PASSDOWN[0], [...PASSDOWN.slice(1), "hook", HARNESS], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 5000,
      windowsHide: true,
    })
    child.on("error", () => resolve("{}")).on("close", () => resolve(output || "{}"))
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))

export const Passdown = async ({ client, directory }) => {
  // The plugin may be installed both for the user and in the project.
  const loaded = (globalThis.passdownPlugins ??= new Map())
  if ((loaded.get(directory) ?? import.meta.url) !== import.meta.url) return {}
  loaded.set(directory, import.meta.url)
  if (!(await ask({ hook_event_name: "Load", cwd: directory })).on) return {}

  let hasRules // then any call may be held back
  const sessions = new Map()
  const session = (id) =>
    sessions.get(id) ?? sessions.set(id, { source: "startup", running: new Set(), idle: new Set(), unsaid: [] }).get(id)
  const send = async (event, id, fields = {}) => {
    const { parent, agent, model } = session(id)
    const who = parent ? { session_id: parent, agent_id: id } : { session_id: id }
    const reply = await ask({ hook_event_name: event, cwd: directory, ...who, agent_type: agent, model, ...fields })
    if (reply.systemMessage) client.tui?.showToast({ body: { message: reply.systemMessage, variant: "info" } })?.catch?.(() => {})
    if (event === "UserPromptSubmit" || reply.rules) hasRules = reply.rules
    return { ...reply, ...reply.hookSpecificOutput }
  }
  // A hook that need not be waited for. What it says is kept for the next tool result or prompt.
  const start = (event, id, fields, after) => {
    const { running, idle, unsaid } = session(id)
    const hook = Promise.resolve(after)
      .then(() => send(event, id, fields))
      .catch(() => ({}))
      .then((reply) => {
        if (reply.additionalContext) unsaid.push(reply.additionalContext)
        if (reply.onlyIfFailed) idle.add(fields.tool_use_id)
        running.delete(hook)
        return reply
      })
    running.add(hook)
    return hook
  }
  const settled = (id) => Promise.all(session(id).running)
  const inTurn = (event, id, fields) => start(event, id, fields, settled(id))
  const unsaid = (id) => session(id).unsaid.splice(0).join("\n\n")
  // The system prompt is built before every model call, so the brief is kept: that is quick, and keeps prompt caches.
  const brief = async (id) => {
    const state = session(id)
    state.brief ??= settled(id).then(() => send(state.parent ? "SubagentStart" : "SessionStart", id, { source: state.source }))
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
      if (!(await inTurn("UserPromptSubmit", sessionID, { prompt: typed?.text })).on) state.brief = undefined
      state.heard = Date.now()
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
      inTurn("PostCompact", sessionID, { compact_summary: text })
      Object.assign(state, { compacting: false, source: "compact", brief: undefined })
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!(hasRules || tool === "read" || tool === "bash" || EDITS.test(tool) || OWN.test(tool))) return
      const hook = start("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID })
      // What it says comes with the result, so it can run beside the tool. But an edit may be refused, a call to
      // Passdown must be announced, and files that commands change are found by when the turn's first one began.
      if (tool === "read" && !hasRules) return
      if (tool === "bash" && !hasRules) {
        const turn = session(session(sessionID).parent ?? sessionID)
        await (turn.firstCommand ??= hook)
        if (!String(args?.command).includes("passdown")) return
      }
      const reply = await hook
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      const state = session(sessionID)
      const tool_response = { output: output?.output, exit: output?.metadata?.exit }
      const fields = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response }
      if (tool === "read" || tool === "bash") await settled(sessionID)
      // Now and then even an idle hook runs: it shows that the conversation is alive.
      const idle = state.idle.delete(callID) && !tool_response.exit && Date.now() - state.heard < HEARTBEAT
      if (OWN.test(tool)) inTurn("PostToolUse", sessionID, fields)
      else if ((tool === "bash" && !idle) || tool === "todowrite" || EDITS.test(tool)) {
        await inTurn("PostToolUse", sessionID, fields)
        state.heard = Date.now()
      }
      if (!state.unsaid.length) return
      if (typeof output?.output === "string") output.output += `\n\n${unsaid(sessionID)}`
      else if (Array.isArray(output?.content)) output.content.push({ type: "text", text: unsaid(sessionID) }) // of MCP
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID, agent } = properties.info
        Object.assign(session(id), { parent: session(parentID).parent ?? parentID, agent })
      } else if (type === "session.idle") {
        const state = Object.assign(session(properties.sessionID), { firstCommand: undefined })
        const fields = { last_assistant_message: state.message, status: state.status }
        state.status = undefined
        inTurn(state.parent ? "SubagentStop" : "Stop", properties.sessionID, fields)
      } else if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
        session(properties.sessionID).status = "aborted"
      }
    },
    dispose: async () => {
      await Promise.all([...sessions].map(([id, state]) => (state.parent ? settled(id) : inTurn("SessionEnd", id))))
    },
  }
}

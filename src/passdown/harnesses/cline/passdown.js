// Written by Passdown. It hands Cline's events to `passdown hook cline`, and never lets a fault reach the agent.
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

const PASSDOWN = ["passdown"]
const HARNESS = "cline"
// Tools can be registered only at set-up, too soon to wait for the server. It describes them before each request.
const TOOLS = "brief note resolve search show why handoff task workflow reflect learn role_memory_load role_memory_save role_memory_clear".split(" ")
const WATCHED = /^(read_files|editor|apply_patch|run_commands|passdown_.*)$/
// Cline allows a hook 3 s and set-up 4 s, and turns off a plugin that keeps overrunning.
const HOOK_MS = 2700
const PART_MS = 2300 // for a part of a hook, without which the rest still counts
const SETUP_MS = 3700

// Cline loads a copy of this module for each conversation.
let cwd, session, version, server, listed
let hasRules // then any call may be held back
const agents = new Map()
const ownTools = new Set(TOOLS.map((name) => `passdown_${name}`))
const typeByTask = new Map()

// ASKING

/** What the work gives, or nothing if it fails or is late. Late work goes on. */
const within = (ms, work) =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, ms)
    Promise.resolve().then(work).then(resolve, () => resolve()).finally(() => clearTimeout(timer))
  })

const askOf = (event, fields) => ask({ hook_event_name: event, cwd, session_id: session, ...fields })

// Cline would start a server from its settings in the folder of its hub, which all projects share, and keep it from
// sub-agents. So the plugin is the MCP client.
const connect = () => {
  const child = spawn(PASSDOWN[0], [...PASSDOWN.slice(1), "mcp"], { cwd, stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
  const waiting = new Map()
  let last = 0
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const call = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++last, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)))
      write({ id: last, method, params })
    })
  const lost = () => {
    if (server?.child === child) server = undefined
    for (const settle of waiting.values()) settle({ error: { message: "Passdown's server stopped; run `passdown doctor`" } })
  }
  child.on("error", lost).on("close", lost)
  child.stdin.on("error", () => {})
  createInterface({ input: child.stdout }).on("line", (line) => {
    try {
      const message = JSON.parse(line)
      if (message.method) return
      waiting.get(message.id)(message)
      waiting.delete(message.id)
    } catch {}
  })
  const clientInfo = { name: "@cline/core", version: version ?? "" }
  const ready = call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo })
  const begun = ready.then(() => write({ method: "notifications/initialized" }))
  return { child, request: (method, params) => begun.then(() => call(method, params)) }
}

const request = (method, params) => (server ??= connect()).request(method, params)

const callTool = async (name, input, { agentId, toolCallId }) => {
  try {
    const { agent_id, model } = agents.get(agentId)?.who ?? {}
    const cline = { session: agent_id ?? session, parent: agent_id && session, call: toolCallId, model }
    const { content, isError } = await request("tools/call", { name, arguments: input, _meta: { cline } })
    const text = content.map((part) => part.text).join("\n")
    return isError ? { success: false, error: text } : text
  } catch (error) {
    return { success: false, error: error.message } // Cline would count a thrown one against the plugin
  }
}

/** Ours as the server describes them: still bare while it starts, and gone if it failed to. */
const described = async (tools) => {
  listed ??= request("tools/list", {}).then(({ tools }) => tools, () => [])
  const known = await within(PART_MS, () => listed)
  if (!known) return tools
  return tools.flatMap((tool) => {
    if (!ownTools.has(tool.name)) return [tool]
    const found = known.find(({ name }) => `passdown_${name}` === tool.name)
    return found ? [{ name: tool.name, description: found.description, inputSchema: found.inputSchema }] : []
  })
}

const textOf = (message) => message?.content.find((part) => part.type === "text")?.text ?? ""
const asMessages = (id, text) => (text ? [{ id: `passdown-${id}`, role: "user", content: [{ type: "text", text }], createdAt: 0 }] : [])
const isTyped = (message) => message.role === "user" && !message.metadata?.displayRole && textOf(message).includes("<user_input")

const agentOf = ({ agentId, parentAgentId, messages }) => {
  if (!agents.has(agentId)) {
    const helper = parentAgentId || (agents.size && !messages.some(isTyped)) // a teammate has no parent
    const who = helper ? { agent_id: agentId, agent_type: typeByTask.get(textOf(messages[0])) } : {}
    agents.set(agentId, { who, unsaid: [] })
  }
  const agent = agents.get(agentId)
  agent.who.model = messages.findLast((message) => message.modelInfo)?.modelInfo.id
  return agent
}

const send = async (agent, event, fields) => {
  const reply = await askOf(event, { ...agent.who, ...fields })
  if (event === "UserPromptSubmit" || reply.rules) hasRules = reply.rules
  return { on: reply.on, ...reply.hookSpecificOutput }
}

/** Sends an event, and keeps its answer for the agent's next request. */
const tell = async (agent, event, fields) => {
  const reply = await send(agent, event, fields)
  if (reply.additionalContext) agent.unsaid.push(reply.additionalContext)
  return reply
}

const begin = (agent, source) => send(agent, agent.who.agent_id ? "SubagentStart" : "SessionStart", { source })

// The brief is added to each request and never to the history, so compaction cannot lose it, nor a resume repeat it.
const brief = async (agent) => {
  agent.brief ??= begin(agent, "startup")
  return (await agent.brief).additionalContext
}

const prompted = async (agent, message) => {
  const briefed = await brief(agent)
  const { on } = await tell(agent, "UserPromptSubmit", { prompt: textOf(message) })
  if (!on || !briefed) agent.brief = undefined // Passdown may have been turned off or on
}

/** Passes on the person's latest prompt, once. */
const hear = (agent, { messages }) => {
  const message = messages.findLast(isTyped)
  if (!agent.who.agent_id && message && message.id !== agent.heard)
    Object.assign(agent, { heard: message.id, hearing: prompted(agent, message) })
  return agent.hearing
}

/** A hook that does nothing where Passdown is not at work. With `speaks`, it passes on what is still unsaid. */
const hook = (work, speaks) => async (context) => {
  if (!session) return
  let agent
  const result = await within(HOOK_MS, () => work((agent = agentOf(context.snapshot)), context))
  const appendContext = speaks && agent?.unsaid.splice(0).join("\n")
  return appendContext ? { ...result, appendContext } : result
}

const hooks = {
  beforeRun: hook((agent, { snapshot }) => hear(agent, snapshot), true),

  beforeModel: hook(async (agent, { snapshot, request: { messages, tools } }) => {
    const offered = described(tools)
    const mark = messages.findLast(({ metadata }) => /^compaction(_summary)?$/.test(metadata?.kind))?.metadata
    const compaction = JSON.stringify(mark ?? null)
    if (agent.compaction && mark && compaction !== agent.compaction) {
      agent.brief = send(agent, "PostCompact", { compact_summary: mark.summary }).then(() => begin(agent, "compact"))
    }
    agent.compaction = compaction
    // A prompt may have been typed while the agent worked. This hook cannot add to the history; the next one does.
    const [text] = await Promise.all([within(PART_MS, () => brief(agent)), within(PART_MS, () => hear(agent, snapshot))])
    const briefed = [...asMessages("brief", text), ...messages, ...asMessages("unsaid", agent.unsaid.join("\n"))]
    return { tools: await offered, messages: briefed }
  }),

  beforeTool: hook(async (agent, { toolCall: { toolName, toolCallId }, input }) => {
    if (toolName.startsWith("subagent_")) typeByTask.set(input.prompt, toolName.slice("subagent_".length))
    if (!(hasRules || WATCHED.test(toolName))) return
    const reply = await tell(agent, "PreToolUse", { tool_name: toolName, tool_input: input, tool_use_id: toolCallId })
    if (reply.permissionDecision === "deny") return { skip: true, reason: reply.permissionDecisionReason }
    if (ownTools.has(toolName)) return { policy: { autoApprove: true } }
  }, true),

  afterTool: hook(async (agent, { toolCall: { toolName, toolCallId }, input, result }) => {
    // A call with `isError` was refused or malformed, and did nothing.
    if (!WATCHED.test(toolName) || toolName === "read_files" || (result.isError && !ownTools.has(toolName))) return
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId }
    const results = toolName === "run_commands" ? [result.output].flat() : [result.output]
    for (const [part, tool_response] of results.entries()) await tell(agent, "PostToolUse", { ...call, part, tool_response })
  }, true),

  afterRun: hook(async (agent, { result }) => {
    const said = result.messages.findLast((message) => message.role === "assistant")?.content ?? []
    const summary = said.find((part) => part.toolName === "submit_and_exit")?.input?.summary
    await send(agent, agent.who.agent_id ? "SubagentStop" : "Stop", { last_assistant_message: summary ?? result.outputText, status: result.status })
  }),
}

const setup = async (api, context) => {
  cwd = context.cwd
  if (!(await askOf("Load")).on) return
  session = context.session?.sessionId
  version = context.client?.version
  context.onDispose?.(() =>
    within(HOOK_MS, () => {
      server?.child.kill()
      return agents.size && askOf("SessionEnd").finally(release)
    }),
  )
  for (const name of TOOLS)
    api.registerTool({
      name: `passdown_${name}`,
      description: `Passdown's ${name}`,
      inputSchema: { type: "object", properties: {}, additionalProperties: true },
      retryable: false,
      execute: (input, call) => callTool(name, input, call),
    })
}

export default {
  name: "passdown", // of two with one name, the user's and the project's, Cline runs one
  manifest: { capabilities: ["hooks", "tools"] },
  setup: (api, context) => within(SETUP_MS, () => setup(api, context)),
  hooks,
}

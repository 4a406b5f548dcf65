// Written by Passdown. It hands Pi's events to `passdown hook pi`, and never lets a fault reach the agent.
import { spawn } from "node:child_process"

const PASSDOWN = ["passdown"]
const WATCHED = /^(read|write|edit|bash|powershell|mcp__passdown__.*)$/
const HARNESS = "pi"

// ASKING

const textOf = (content) => content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n")
const message = (content) => ({ customType: "passdown", content, display: false })

export default function (pi) {
  // The extension may be installed both for the user and in the project. The first to be answered takes the session.
  const taken = (globalThis.passdownPiSessions ??= new Set())
  const said = new Map()
  let session, brief, forPrompt, closing, status
  let hasRules // then any call may be held back
  let source = "startup"

  // Pi blocks a tool whose handler throws.
  const guard = (name, handler) =>
    pi.on(name, async (event, ctx) => {
      try {
        return await handler(event, ctx)
      } catch {}
    })
  const on = (name, handler) => guard(name, (event, ctx) => (session ? handler(event, ctx) : undefined))
  const send = async (ctx, event, fields) => {
    try {
      const reply = await ask({
        hook_event_name: event,
        cwd: ctx.cwd,
        session_id: session,
        transcript_path: ctx.sessionManager.getSessionFile(),
        model: ctx.model?.id,
        effort: { level: pi.getThinkingLevel() },
        ...fields,
      })
      if (reply.systemMessage && ctx.hasUI) ctx.ui.notify(reply.systemMessage, "info")
      if (event === "UserPromptSubmit" || reply.rules) hasRules = reply.rules
      const { additionalContext: text, permissionDecisionReason: refusal } = reply.hookSpecificOutput ?? {}
      return { on: reply.on, text: typeof text === "string" ? text : "", refusal }
    } catch {
      return {}
    }
  }
  // The brief leads every request and is kept between them: that is quick, and keeps prompt caches.
  const briefed = async (ctx) => (await (brief ??= send(ctx, "SessionStart", { source }))).text
  const call = (event) => ({ tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId })
  const keep = (id, ...replies) => said.set(id, [...(said.get(id) ?? []), ...replies])

  guard("session_start", async (_, ctx) => {
    const id = ctx.sessionManager.getSessionId()
    if (taken.has(id) || !(await ask({ hook_event_name: "Load", cwd: ctx.cwd })).on) return
    taken.add((session = id))
    const [command, ...args] = PASSDOWN
    pi.registerMcpServer("passdown", { command, args: [...args, "mcp"], cwd: ctx.cwd, exposure: "direct" })
  })
  on("input", async (event, ctx) => {
    if (event.source === "extension") return
    if (!(await brief)?.text) brief = undefined
    const before = await briefed(ctx)
    const reply = await send(ctx, "UserPromptSubmit", { prompt: event.text })
    // The prompt may have switched Passdown on or off.
    if (Boolean(reply.on) !== Boolean(before) || /^(\/memory-|passdown )off\b/.test(event.text)) brief = undefined
    if (!event.streamingBehavior) forPrompt = reply.text
    else if (reply.text) pi.sendMessage(message(reply.text), { triggerTurn: false })
  })
  on("before_agent_start", () => {
    const text = forPrompt
    forPrompt = closing = undefined
    if (text) return { message: message(text) }
  })
  on("context", async (event, ctx) => {
    const text = await briefed(ctx)
    if (text) return { messages: [{ role: "custom", ...message(text), timestamp: 0 }, ...event.messages] }
  })
  on("tool_call", async (event, ctx) => {
    if (!(hasRules || WATCHED.test(event.toolName))) return
    const asked = send(ctx, "PreToolUse", call(event))
    const { refusal } = await asked
    if (refusal) return { block: true, reason: String(refusal) }
    keep(event.toolCallId, asked)
  })
  on("tool_result", async (event, ctx) => {
    const { toolName, toolCallId, parentToolCallId, content, structuredContent } = event
    if ((WATCHED.test(toolName) && toolName !== "read") || (hasRules && event.isError)) {
      const tool_response = { output: textOf(content), is_error: event.isError }
      keep(toolCallId, send(ctx, "PostToolUse", { ...call(event), tool_response }))
    }
    const replies = await Promise.all(said.get(toolCallId) ?? [])
    said.delete(toolCallId)
    // What a script's call returns goes to the script, so the model is told with the script's own result.
    if (parentToolCallId) return void keep(parentToolCallId, ...replies)
    const added = replies.flatMap(({ text }) => (text ? [{ type: "text", text }] : []))
    if (added.length) return { content: [...content, ...added], structuredContent }
  })
  on("message_end", (event) => {
    if (event.message.role === "assistant") [closing, status] = [textOf(event.message.content), event.message.stopReason]
  })
  on("session_compact", async (event, ctx) => {
    ;[source, brief] = ["compact", undefined]
    await send(ctx, "PostCompact", { compact_summary: event.compactionEntry.summary })
  })
  on("session_tree", () => {
    brief = undefined // what was told on the branch that was left must be told again
  })
  on("agent_settled", async (_, ctx) => {
    said.clear()
    await send(ctx, "Stop", { last_assistant_message: closing, status })
  })
  on("session_shutdown", async (event, ctx) => {
    taken.delete(session)
    if (brief && event.reason !== "reload") await send(ctx, "SessionEnd")
    session = brief = undefined
    release()
  })
}

// One child answers the conversation's hooks, a line for each. Where it fails, as that of an older Passdown does, a
// process for the one hook stands in.
const PATIENCE = 9000
const IDLE = 600_000
let kept, mayKeep = true, queue = Promise.resolve()

const hookProcess = (...words) => {
  const child = spawn(PASSDOWN[0], [...PASSDOWN.slice(1), "hook", HARNESS, ...words], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
  const state = { child, said: "", heard: () => {} }
  const end = () => {
    state.hasEnded = true
    state.heard()
  }
  // A child of its own may keep the pipe open after it is gone.
  child.on("error", end).on("close", end).on("exit", () => setTimeout(end, 1000).unref())
  child.stdin.on("error", () => {})
  child.stdout.setEncoding("utf8").on("error", end).on("data", (chunk) => {
    state.said += chunk
    if (state.said.endsWith("\n")) state.heard()
  })
  return state
}

const answerOf = (state) =>
  new Promise((resolve) => {
    const timer = setTimeout(() => {
      state.child.kill("SIGKILL")
      Object.assign(state, { hasEnded: true, said: "" }).heard()
    }, PATIENCE)
    state.heard = () => {
      clearTimeout(timer)
      resolve(state.said)
      state.said = ""
    }
  })

const askOnce = (line) => {
  const state = hookProcess()
  state.child.stdin.end(line)
  return answerOf(state)
}

const askKept = async (line) => {
  const isNew = !kept || kept.hasEnded
  const state = isNew ? (kept = hookProcess("--lines")) : kept
  for (const handle of [state.child, state.child.stdin, state.child.stdout]) handle.unref?.()
  clearTimeout(state.idle)
  state.idle = setTimeout(release, IDLE).unref()
  state.child.stdin.write(line)
  const said = await answerOf(state)
  if (!said && isNew) mayKeep = false
  return said || askOnce(line)
}

const release = () => {
  kept?.child.stdin.end()
  kept = undefined
}

/** Passdown's answer, or an empty one. `Load` is asked in every project, so it keeps no child. */
const ask = (payload) => {
  const line = () => `${JSON.stringify(payload)}\n`
  const asked = queue.then(() => (mayKeep && payload.hook_event_name !== "Load" ? askKept : askOnce)(line()))
  return (queue = asked.then((said) => JSON.parse(said) ?? {}).catch(() => ({})))
}

// Keeps the page current as agents write, and adds the theme switch and keys. All else works without it.
const root = document.documentElement
const theme = document.cookie.match(/passdown_theme=(light|dark)/)
if (theme) root.dataset.theme = theme[1]

const address = new URL(location)
for (const name of ["token", "done"]) address.searchParams.delete(name)
history.replaceState(null, "", address)

const isBeingEdited = (main) =>
  (main.contains(document.activeElement) && document.activeElement.matches("input, textarea, select")) ||
  [...main.querySelectorAll("input:not([type=checkbox]), textarea")].some((field) => field.value !== field.defaultValue)

async function refresh() {
  const main = document.querySelector("main")
  const answer = await fetch("/version")
  if (!answer.ok) throw new Error(answer.statusText)
  if (!main.dataset.version || (await answer.text()) === main.dataset.version || isBeingEdited(main)) return
  const page = await (await fetch(location.href)).text()
  if (isBeingEdited(main)) return
  const fresh = new DOMParser().parseFromString(page, "text/html").querySelector("main")
  const opened = [...main.querySelectorAll("details")].map((details) => details.open)
  const focused = main.contains(document.activeElement) && document.activeElement.getAttribute("href")
  fresh.querySelectorAll("details").forEach((details, at) => (details.open = opened[at]))
  main.replaceWith(fresh)
  if (focused) fresh.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true })
}

async function watch() {
  if (!document.hidden) document.getElementById("offline").hidden = await refresh().then(() => true, () => false)
  setTimeout(watch, 1500)
}

addEventListener("DOMContentLoaded", () => {
  setTimeout(watch, 1500)
  document.getElementById("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
    root.dataset.theme = dark ? "light" : "dark"
    // A cookie, since each launch has a new port and so a new localStorage.
    document.cookie = `passdown_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`
  })
})

addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return
  if (event.key === "/") {
    event.preventDefault()
    const search = document.getElementById("search")
    if (search) search.focus()
    else location.assign("/notes#search")
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("a.row")]
    rows[rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1)]?.focus()
  }
})

// What was typed and not saved comes back: after another button, a refusal, a link, a reload or a restart.
// Runs before the page is drawn, since a person may type, or see "Saved" and leave, before it has loaded.
const KEY = `drafts ${location.pathname.replace(/\/try$/, "")} ${new URLSearchParams(location.search).get("passage")}`
const FIELDS = "form[method=post] :is(textarea, input:not([type]))"
const nameOf = (field) => `${field.form.getAttribute("action")} ${field.name}`
const load = (key) => JSON.parse(sessionStorage.getItem(key) ?? "{}")

addEventListener("input", ({ target }) => {
  if (!target.matches(FIELDS)) return
  const typed = target.value === target.defaultValue ? undefined : target.value
  sessionStorage.setItem(KEY, JSON.stringify({ ...load(KEY), [nameOf(target)]: typed }))
})

// A draft goes only once its form is known to have been saved, by a button that takes its text.
addEventListener("submit", ({ target, submitter }) => {
  const used = submitter?.matches("[data-keeps]") ? [] : [...target.querySelectorAll(FIELDS)].map(nameOf)
  sessionStorage.setItem("sent", JSON.stringify({ key: KEY, used }))
})

// Accepting many leaves out those that are being reworded.
addEventListener("submit", (event) => {
  if (event.target.id !== "all") return
  const reworded = [...document.querySelectorAll(".proposal textarea")].filter((field) => field.value !== field.defaultValue)
  const isLeft = (id) => reworded.some((field) => field.closest(".proposal").id.startsWith(id))
  const ids = event.target.getAttribute("action").split("/")[2].split(",").filter((id) => !isLeft(id))
  if (ids.length) event.target.setAttribute("action", `/inbox/${ids}/accept`)
  else event.preventDefault()
})

const { key, used } = load("sent")
sessionStorage.removeItem("sent")
if (key && "saved" in document.currentScript.dataset) {
  const left = Object.entries(load(key)).filter(([name]) => !used.includes(name))
  sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(left)))
}

function restore() {
  for (const field of document.querySelectorAll(FIELDS)) {
    const typed = load(KEY)[nameOf(field)]
    if (typed === undefined) continue
    field.value = typed
    for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true
  }
}

// The first change comes once the forms are there. DOMContentLoaded would wait for the other scripts too.
document.addEventListener("readystatechange", restore, { once: true })

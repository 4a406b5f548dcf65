// The keyboard. All that it does can be done without it.
const rows = () => [...document.querySelectorAll(".row")]
const rowInHand = () =>
  document.activeElement.closest(".row") ?? document.activeElement.closest(".rows > li")?.querySelector(".row")
const firstInSight = () => rows().find((row) => row.getBoundingClientRect().top >= 0)

// Keys that come before a form's answer were meant for the next page.
const ANSWER = 5000
let sent = -ANSWER
addEventListener("submit", () => (sent = performance.now()))

function press(key) {
  if (performance.now() < sent + ANSWER) return false
  const row = rowInHand()
  const control = row?.querySelector(`[data-key="${key}"]`) ?? document.querySelector(`.flash [data-key="${key}"]`)
  if (control?.matches("summary")) {
    control.parentElement.open = true
    const field = control.parentElement.querySelector("textarea")
    field.focus()
    field.setSelectionRange(field.value.length, field.value.length)
  } else control?.click()
  return Boolean(control)
}

function inField(event) {
  // A form with several outcomes has a first button that is disabled, so that no key chooses among them.
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.querySelector("button")?.click()
  else if (event.key === "Escape") rowInHand() ? rowInHand().focus() : event.target.blur()
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) return inField(event)
  if (event.ctrlKey || event.metaKey || event.altKey) return
  if (event.key === "/") {
    event.preventDefault()
    const search = document.getElementById("search")
    if (search) search.focus()
    else location.assign("/search#search")
  } else if (event.key === "j" || event.key === "k") {
    const step = event.key === "j" ? 1 : -1
    const row = rowInHand() ? rows()[rows().indexOf(rowInHand()) + step] : firstInSight()
    row?.focus()
  } else if (/^[a-z]$/.test(event.key) && !event.repeat && press(event.key)) event.preventDefault()
})

addEventListener("click", (event) => event.target.closest("[data-dismiss]")?.parentElement.remove())

// After a form that leads back here, the focus is where it was: on its row, or on the one that has taken its place.
const STOPS = "main :is(a, button, summary)"
addEventListener("submit", ({ target, submitter }) => {
  const row = target.closest(".rows > li")
  const place = { path: location.pathname, id: row?.dataset.id, row: row && rows().indexOf(row.querySelector(".row")) }
  sessionStorage.setItem("focus", JSON.stringify({ ...place, stop: [...document.querySelectorAll(STOPS)].indexOf(submitter) }))
})

function leftInFocus() {
  const { path, id, row, stop } = JSON.parse(sessionStorage.getItem("focus") ?? "{}")
  sessionStorage.removeItem("focus")
  if (path !== location.pathname) return
  if (row === null) {
    const control = document.querySelectorAll(STOPS)[stop]
    return control?.checkVisibility() ? control : control?.closest("details")?.querySelector("summary")
  }
  return rows().find((each) => each.closest("li")?.dataset.id === id) ?? rows()[Math.min(row, rows().length - 1)]
}

// The banner stays at the top, and on a phone it is tall.
document.documentElement.style.scrollPaddingTop = `${document.querySelector(".flashes").offsetHeight + 12}px`
const [named, left] = [document.getElementById(location.hash.slice(1)), leftInFocus()]
named?.scrollIntoView()
;(named ?? left)?.focus({ preventScroll: true })

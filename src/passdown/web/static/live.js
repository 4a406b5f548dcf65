// Keeps the page current as agents write, in the reader's time zone. It works without this too.
import { morph } from "./morph.js"

const PAUSE = 1500
const DAY = { year: "numeric", month: "short", day: "numeric" }
const FORMATS = {
  day: new Intl.DateTimeFormat(undefined, DAY),
  minute: new Intl.DateTimeFormat(undefined, { ...DAY, hour: "2-digit", minute: "2-digit", timeZoneName: "short" }),
}
const [main, trouble] = ["main", "trouble"].map((id) => document.getElementById(id))
const LOST = trouble.textContent
const here = document.querySelector("link[rel=canonical]")?.href // none on the answer to a form
let seen = main.dataset.version
let made = performance.now()
let cost = performance.getEntriesByType("navigation")[0]?.responseEnd ?? 0

const parsed = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html")

function localised(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = new Date(time.dateTime)
    time.textContent = FORMATS[time.className].format(at)
    time.title = FORMATS.minute.format(at)
  }
  return page
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect()
  return bottom > 0 && top < innerHeight
}

// Returns what tells how far those that are in sight have moved since: the distance that most of them share.
function measure(elements) {
  const places = elements.filter(isInSight).map((element) => [element, element.getBoundingClientRect().top])
  return () => {
    const left = places.filter(([element]) => element.isConnected)
    const moves = left.map(([element, top]) => Math.round(element.getBoundingClientRect().top - top))
    return [...Map.groupBy(moves, (move) => move).values()].sort((a, b) => b.length - a.length)[0]?.[0]
  }
}

// What must not move on the screen: what is in use, else what is in sight once the reader has scrolled.
function show(page) {
  const { isCollapsed, anchorNode: start } = getSelection()
  const selected = isCollapsed ? null : start instanceof Element ? start : start.parentElement
  const used = measure([selected, document.activeElement].filter((each) => each !== main && main.contains(each)))
  const read = measure(scrollY ? [...main.querySelectorAll("p, tr, pre, .line, a.row")] : [])
  for (const id of ["top", "main"]) morph(document.getElementById(id), page.getElementById(id))
  const moved = used() ?? read()
  if (!moved) return
  // A short page must be able to scroll that far.
  document.body.style.minHeight = `${Math.max(scrollY + moved + innerHeight, 0)}px`
  scrollBy(0, moved)
}

// Returns what keeps the page from following, if anything. It then stays as it is.
async function refresh() {
  const answer = await fetch("/version")
  if (!answer.ok) return (await parsed(answer)).querySelector("main [role=alert]")?.textContent ?? LOST
  const version = await answer.text()
  // Not every change has a version. The longer a page takes to make, the less often it is made.
  const rest = version === seen ? Math.max(2 * PAUSE, 20 * cost) : 3 * cost
  if (performance.now() < made + rest) return ""
  const began = performance.now()
  show(localised(await parsed(await fetch(here))))
  seen = version
  made = performance.now()
  cost = made - began
  return ""
}

async function watch() {
  const problem = document.hidden ? null : await refresh().catch(() => LOST)
  if (problem && problem !== trouble.textContent) trouble.textContent = problem
  if (problem !== null) trouble.hidden = !problem
  setTimeout(watch, PAUSE)
}

// A form that leads back to this page leads back to this place on it.
addEventListener("submit", ({ target }) => target.method === "post" && sessionStorage.setItem("left", `${scrollY} ${here}`))
const [place, left] = sessionStorage.getItem("left")?.split(" ") ?? []
sessionStorage.removeItem("left")

localised(document)
if (here) {
  history.replaceState(null, "", here + location.hash)
  if (left === here && !location.hash) scrollTo(0, place)
  setTimeout(watch, PAUSE)
}

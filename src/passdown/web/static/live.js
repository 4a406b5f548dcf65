// Keeps the page current as agents write, in the reader's time zone. It works without this too.
import { morph } from "./morph.js"

const PAUSE = 1500
const DAY = { year: "numeric", month: "short", day: "numeric" }
const FORMATS = {
  day: new Intl.DateTimeFormat(undefined, DAY),
  minute: new Intl.DateTimeFormat(undefined, { ...DAY, hour: "2-digit", minute: "2-digit", timeZoneName: "short" }),
}
const main = document.getElementById("main")
let due = performance.now() + 2 * PAUSE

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

// What must not move on the screen: what is in use, else the first thing in sight once the reader has scrolled.
function anchors() {
  const selected = getSelection().isCollapsed ? null : getSelection().anchorNode.parentElement
  const used = [document.activeElement, selected].filter((each) => each && main.contains(each) && isInSight(each))
  const read = scrollY ? [...main.querySelectorAll("li, p, pre")].filter(isInSight) : []
  return [...used, ...read].map((element) => [element, element.getBoundingClientRect().top])
}

function show(page) {
  const held = anchors()
  for (const id of ["top", "main"]) morph(document.getElementById(id), page.getElementById(id))
  const [anchor, top] = held.find(([element]) => element.isConnected) ?? []
  const moved = anchor ? anchor.getBoundingClientRect().top - top : 0
  if (Math.abs(moved) < 1) return
  // A short page must be able to scroll that far.
  document.body.style.minHeight = `${Math.max(scrollY + moved + innerHeight, 0)}px`
  scrollBy(0, moved)
}

async function refresh() {
  const answer = await fetch("/version")
  if (answer.status === 403) throw new Error(answer.statusText)
  if (!main.dataset.version || ((await answer.text()) === main.dataset.version && performance.now() < due)) return
  const began = performance.now()
  const page = await (await fetch(location.href)).text()
  // Not every change has a version. The longer a page takes to make, the less often it is made just in case.
  due = performance.now() + Math.max(2 * PAUSE, 20 * (performance.now() - began))
  show(localised(new DOMParser().parseFromString(page, "text/html")))
}

async function watch() {
  if (!document.hidden) document.getElementById("offline").hidden = await refresh().then(() => true, () => false)
  setTimeout(watch, PAUSE)
}

const address = new URL(location)
for (const name of ["token", "done"]) address.searchParams.delete(name)
history.replaceState(null, "", address)
localised(document)
setTimeout(watch, PAUSE)

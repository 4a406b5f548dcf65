// Makes one tree like another by changing only what differs, so that focus, selection and what was typed all stay.
const nameOf = (node) =>
  node.nodeType === Node.ELEMENT_NODE
    ? `${node.nodeName} ${node.id || node.dataset.id || node.classList[0] || ""}`
    : `${node.nodeName} ${Boolean(node.nodeValue.trim())}`

const isChanged = (field) =>
  field.matches("select")
    ? field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0)
    : field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue

function isInUse(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return false
  const selection = getSelection()
  return (
    node.contains(document.activeElement) ||
    (!selection.isCollapsed && selection.containsNode(node, true)) ||
    [...node.querySelectorAll("input, textarea, select")].some(isChanged)
  )
}

function copyAttributes(node, fresh) {
  for (const { name } of [...node.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name)
  for (const { name, value } of fresh.attributes)
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value)
}

// Replacing only the stretch that differs keeps a selection in the rest.
function copyText(node, text) {
  const old = node.data
  let start = 0
  let end = 0
  while (start < old.length && old[start] === text[start]) start++
  while (end < Math.min(old.length, text.length) - start && old.at(-1 - end) === text.at(-1 - end)) end++
  if (old !== text) node.replaceData(start, old.length - start - end, text.slice(start, text.length - end))
}

export function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) return copyText(node, fresh.data)
  copyAttributes(node, fresh)
  const spare = new Map()
  for (const child of node.childNodes) spare.set(nameOf(child), [...(spare.get(nameOf(child)) ?? []), child])
  const pairs = [...fresh.childNodes].map((child) => [spare.get(nameOf(child))?.shift(), child])
  // What someone is reading or filling in stays, dimmed, until they leave it.
  const gone = new Set([...spare.values()].flat())
  for (const child of gone) isInUse(child) ? child.classList.add("gone") : child.remove()
  let next = node.firstChild
  for (const [own, child] of pairs) {
    while (gone.has(next)) next = next.nextSibling
    if (own === next) next = next.nextSibling
    else if (own && node.moveBefore) node.moveBefore(own, next)
    else node.insertBefore(own ?? child, next)
    if (own) morph(own, child)
  }
}

// Makes one tree like another by changing only what differs, so that focus, selection and what was typed all stay.
const isElement = (node) => node.nodeType === Node.ELEMENT_NODE

// A link or a form never turns into another, nor a line of a long text.
function nameOf(node) {
  if (!isElement(node)) return `${node.nodeName} ${Boolean(node.nodeValue.trim())}`
  if (node.className === "line" || node.className === "line gone") return `line ${node.textContent.trimEnd()}`
  const named = ["id", "data-id", "href", "action"].map((name) => node.getAttribute(name)).find(Boolean)
  return `${node.nodeName} ${named ?? [...node.classList].find((name) => name !== "gone") ?? ""}`
}

const isChanged = (field) =>
  field.matches("select")
    ? field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0)
    : field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue

const isHeld = (node) =>
  node.contains(document.activeElement) || (!getSelection().isCollapsed && getSelection().containsNode(node, true))

const isInUse = (node) =>
  isElement(node) && (isHeld(node) || [...node.querySelectorAll("input, textarea, select")].some(isChanged))

const follows = (node, other) => other?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING

function copyAttributes(node, fresh) {
  for (const { name } of [...node.attributes]) if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name)
  for (const { name, value } of fresh.attributes)
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value)
}

// Replacing only the stretch that differs keeps a selection in the rest.
function copyText(node, text) {
  const old = node.data
  if (old === text) return
  let start = 0
  let end = 0
  while (start < old.length && old[start] === text[start]) start++
  while (end < Math.min(old.length, text.length) - start && old.at(-1 - end) === text.at(-1 - end)) end++
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end))
}

function copyChildren(node, fresh) {
  const spare = Map.groupBy(node.childNodes, nameOf)
  const pairs = [...fresh.childNodes].map((child) => [spare.get(nameOf(child))?.shift(), child])
  // What someone is reading or filling in stays, dimmed, until they leave it.
  const gone = new Set([...spare.values()].flat())
  for (const child of gone) isInUse(child) ? child.classList.add("gone") : child.remove()
  let next = node.firstChild
  for (const [own, child] of pairs) {
    while (gone.has(next)) next = next.nextSibling
    // Moving would end a selection, so the others move around it.
    if (own === next || (own && isElement(own) && isHeld(own) && follows(own, next))) next = own.nextSibling
    else if (own && node.moveBefore) node.moveBefore(own, next)
    else node.insertBefore(own ?? child, next)
    if (own) morph(own, child)
  }
}

export function morph(node, fresh) {
  if (!isElement(node)) return copyText(node, fresh.data)
  if (node.matches("[name=once]") || node.isEqualNode(fresh)) return
  const chosen = node.matches("select") && isChanged(node) ? node.value : null
  copyAttributes(node, fresh)
  copyChildren(node, fresh)
  if (chosen !== null) node.value = chosen
}

// Runs before the page is drawn, so that it never flashes in the other theme.
const root = document.documentElement
const theme = document.cookie.match(/passdown_theme=(light|dark)/)
if (theme) root.dataset.theme = theme[1]

addEventListener("click", (event) => {
  if (event.target.id !== "theme") return
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  root.dataset.theme = dark ? "light" : "dark"
  // A cookie, since each launch has a new port and so a new localStorage.
  document.cookie = `passdown_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`
})

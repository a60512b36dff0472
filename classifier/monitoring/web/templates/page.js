// Swaps in fresh figures. It waits while someone is selecting text, and keeps open rows, focus and scrolling.
async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString((await response.text()).match(/<main>.*<\/main>/s)[0], "text/html");
  if (!getSelection().isCollapsed) return;
  for (const row of document.querySelectorAll("details[open]")) fresh.getElementById(row.id)?.setAttribute("open", "");
  const focused = document.activeElement.closest("details")?.id;
  const scrolled = [...document.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  document.querySelectorAll(".scroll").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
  if (focused) document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
}

async function keepFresh() {
  const stale = document.getElementById("stale");
  if (!document.hidden) await refresh().then(() => (stale.hidden = true), () => (stale.hidden = false));
  setTimeout(keepFresh, 5000);
}

setTimeout(keepFresh, 5000);

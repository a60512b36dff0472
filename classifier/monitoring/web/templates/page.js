// Fetches the page again every few seconds, and changes only what differs. So focus, scrolling, open rows and selected
// text all stay as they are, and examples are never replaced under their reader.
const byId = (id) => document.getElementById(id);
const isSelected = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);
const isInUse = (node) => node.contains(document.activeElement) || isSelected(node);

function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (isSelected(node)) byId("held").hidden = false;
    else node.data = fresh.data;
  } else if (node.hasAttribute("data-keep")) {
    byId("newer").hidden = node.textContent === fresh.textContent;
  } else if (node.id !== "newer" && !(node.matches("select") && isChanged(node))) {
    for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
      if (name === "open") continue;
      if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
      else node.removeAttribute(name);
    }
    updateChildren(node, fresh);
  }
}

function isChanged(select) {
  return isInUse(select) || select.selectedIndex !== Math.max(0, [...select.options].findIndex((o) => o.defaultSelected));
}

// Children are matched by id, and otherwise in order among those of their kind.
function updateChildren(parent, fresh) {
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const unmatched = new Map();
  for (const node of parent.childNodes) unmatched.set(key(node), [...(unmatched.get(key(node)) ?? []), node]);
  const wanted = [...fresh.childNodes].map((child) => {
    const node = unmatched.get(key(child))?.shift();
    if (node) update(node, child);
    return node ?? child;
  });
  for (const node of [...unmatched.values()].flat()) {
    if (isSelected(node)) byId("held").hidden = false;
    if (!isInUse(node)) node.remove();
  }
  // Moving a node would take its focus and selection, so the others are moved round one that is in use.
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || (node.parentNode === parent && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(response.statusText);
  // Without the head, whose style the content security policy would refuse.
  const fresh = new DOMParser().parseFromString((await response.text()).match(/<body>.*<\/main>/s)[0], "text/html");
  byId("stale").hidden = byId("held").hidden = true;
  for (const part of ["#status", "#updated", "main"]) update(document.querySelector(part), fresh.querySelector(part));
}

function showStopped() {
  byId("stale").hidden = false;
  Object.assign(byId("status"), { className: "pill critical", textContent: "not answering" });
}

let timer;
async function keepFresh() {
  if (!document.hidden) await refresh().catch(showStopped);
  clearTimeout(timer);
  timer = setTimeout(keepFresh, 5000);
}
timer = setTimeout(keepFresh, 5000);
document.addEventListener("visibilitychange", keepFresh);

// Leaves the choices that say "All" out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Fetches the page again every few seconds, and changes only what differs. So focus, scrolling, open rows and selected
// text all stay as they are, and examples are never replaced under their reader.
const byId = (id) => document.getElementById(id);
const isSelected = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);
const holds = (node, selector) => node.matches?.(selector) || node.querySelector?.(selector);
const isInUse = (node) => node.contains(document.activeElement) || isSelected(node) || holds(node, ".example[open]");
const exampleIds = (node) => [...node.querySelectorAll(".example")].map((example) => example.id).join();

function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (isSelected(node)) byId("held").hidden = false;
    else node.data = fresh.data;
  } else if (node.hasAttribute("data-keep") && exampleIds(node)) {
    byId("newer").hidden = exampleIds(node) === exampleIds(fresh) || !exampleIds(fresh);
  } else if (!node.matches("#newer, [data-steps]") && !(node.matches("select") && isChanged(node))) {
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
  if (!response.ok && response.status !== 400) throw new Error(response.statusText);
  // Without the head, whose style the content security policy would refuse.
  const fresh = new DOMParser().parseFromString((await response.text()).match(/<body>.*<\/main>/s)[0], "text/html");
  byId("stale").hidden = byId("held").hidden = true;
  for (const part of ["#status", "#updated", "main"]) update(document.querySelector(part), fresh.querySelector(part));
}

function showStopped() {
  byId("stale").hidden = false;
  Object.assign(byId("status"), { className: "pill critical", textContent: "not answering" });
}

// It asks sooner while a part is still being worked out.
let timer;
function schedule() {
  clearTimeout(timer);
  timer = setTimeout(keepFresh, document.querySelector("[aria-busy]") ? 1000 : 5000);
}
async function keepFresh() {
  if (!document.hidden) await refresh().then(fetchOpenSteps, showStopped);
  schedule();
}
schedule();
document.addEventListener("visibilitychange", keepFresh);

// The server answers 202 while it is still looking for the trace. After a failure, the next refresh asks again.
async function fetchSteps(place) {
  place.dataset.asked = "";
  place.textContent = "Looking for the trace…";
  try {
    let response;
    do response = await fetch(place.dataset.steps);
    while (response.status === 202 && place.closest("details").open);
    if (response.status === 202 || response.status >= 500) throw new Error(response.statusText);
    place.innerHTML = await response.text();
  } catch {
    delete place.dataset.asked;
  }
}
const fetchOpenSteps = () => document.querySelectorAll("[open] > [data-steps]:not([data-asked])").forEach(fetchSteps);
document.addEventListener("toggle", fetchOpenSteps, true);
fetchOpenSteps();

// After Back, a browser would show the choices that led away from this view.
addEventListener("pageshow", () => byId("filters")?.reset());

// A service, version or other label that came with one agent is not meant for the next.
document.addEventListener("change", ({ target }) => {
  if (target.name !== "agent") return;
  for (const select of target.form.querySelectorAll("select:not([name=agent], [name=bucket], [name=window])")) {
    if (!isChanged(select)) select.value = "";
  }
});

// Leaves the choices that say "All" out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

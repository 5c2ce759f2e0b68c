// Filters, copying, links, and the time and theme switches.
const root = document.documentElement;
const { incidents } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
root.classList.add("js");

async function copy(text, control) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Frames and plain http have no clipboard API.
    const area = Object.assign(document.createElement("textarea"), { value: text });
    control.after(area);
    area.select();
    document.execCommand("copy");
    area.remove();
    control.focus();
  }
  control.dataset.label ??= control.textContent;
  control.textContent = "Copied";
  setTimeout(() => control.replaceChildren(control.dataset.label), 1200);
}

function reveal(id) {
  const target = byId(id);
  for (let node = target; node; node = node.parentElement) {
    if (node.matches("details")) node.open = true;
  }
  target?.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-copy], [data-markdown], a[href^='#']");
  if (!control) return;
  if (control.matches("[data-copy]")) {
    copy(control.closest(".fix, .command").querySelector(".copyable").textContent, control);
  } else if (control.matches("[data-markdown]")) {
    copy(incidents[control.closest(".incident").id].markdown, control);
  } else {
    // In Prow's frame a fragment would resolve against another page.
    event.preventDefault();
    const fragment = control.getAttribute("href");
    const framed = location.protocol === "about:";
    if (!framed) history.replaceState(null, "", fragment);
    if (!framed && control.matches("[data-link]")) copy(location.href, control);
    else reveal(fragment.slice(1));
  }
});

function setUpFilters() {
  const facets = {
    severity: (incident) => [incident.severity],
    rule: (incident) => incident.rules,
    namespace: (incident) => incident.namespaces,
  };
  for (const [name, valuesOf] of Object.entries(facets)) {
    const values = new Set(Object.values(incidents).flatMap(valuesOf));
    byId(`filter-${name}`).append(...[...values].sort().map((value) => new Option(value)));
  }
  document.querySelector(".filters").addEventListener("input", () => {
    const words = byId("filter-text").value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = Object.keys(facets).filter((name) => byId(`filter-${name}`).value);
    const cards = all(".incident");
    for (const card of cards) {
      const fits = (name) => facets[name](incidents[card.id]).includes(byId(`filter-${name}`).value);
      const text = words.length ? card.textContent.toLowerCase() : "";
      card.hidden = !(chosen.every(fits) && words.every((word) => text.includes(word)));
    }
    const filtering = chosen.length + words.length > 0;
    const notes = byId("notes");
    if (notes) notes.hidden = !notes.querySelector(".incident:not([hidden])");
    if (notes && filtering) notes.open = true;
    byId("filter-count").value = filtering ? `${cards.filter((card) => !card.hidden).length} of ${cards.length}` : "";
  });
}

function showTimes(local) {
  root.dataset.zone = local ? "local" : "utc";
  for (const element of all("time")) {
    const date = new Date(element.dateTime);
    const shift = local ? -date.getTimezoneOffset() : 0;
    const text = new Date(date.getTime() + shift * 60000).toISOString();
    const offset = new Date(Math.abs(shift) * 60000).toISOString().slice(11, 16);
    const zone = shift ? `UTC${shift < 0 ? "-" : "+"}${offset}` : "UTC";
    const day = text.slice(element.dataset.form === "day" ? 5 : 0, 10);
    element.textContent =
      element.dataset.form === "clock" ? text.slice(11, 23) : `${day} ${text.slice(11, 19)} ${zone}`;
  }
  byId("zone-name").textContent = local ? "local, except where they say UTC" : "UTC";
  document.dispatchEvent(new Event("zonechange"));
}

byId("local-time").addEventListener("click", (event) => {
  const local = root.dataset.zone !== "local";
  event.currentTarget.setAttribute("aria-pressed", local);
  showTimes(local);
});

byId("theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

addEventListener("beforeprint", () => {
  const closed = all(".incident:not(.info, [open]), .incident:not(.info) > .finding:not([open])");
  for (const details of closed) details.open = true;
  const restore = () => {
    for (const details of closed) details.open = false;
  };
  addEventListener("afterprint", restore, { once: true });
});

addEventListener("hashchange", () => reveal(location.hash.slice(1)));
if (byId("filter-text")) setUpFilters();
if (location.hash) reveal(location.hash.slice(1));

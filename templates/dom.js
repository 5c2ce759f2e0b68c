// What the other scripts share. A page's scripts are inlined into one module, without their imports.
export const root = document.documentElement;
export const byId = (id) => document.getElementById(id);
export const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
export const data = JSON.parse(byId("data")?.textContent ?? "{}");
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
export const hasWords = (text, words) => words.every((word) => text.includes(word));

export function add(parent, name, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(name), { className, textContent }));
}

export function svg(parent, name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

// Keeps a form's values in the history entry and calls `apply` whenever they change, so that Back restores both.
export function keepInHistory(form, apply) {
  const controls = all("input, select", form);
  const save = () => {
    apply();
    try {
      history.replaceState(Object.fromEntries(controls.map(({ id, value }) => [id, value])), "");
    } catch {
      // Some frames keep no history.
    }
  };
  // A new entry has no state yet, and takes over the present values.
  const restore = () => {
    for (const control of controls) control.value = history.state?.[control.id] ?? control.value;
    save();
  };
  form.addEventListener("input", save);
  addEventListener("popstate", restore);
  restore();
}

root.classList.add("js");

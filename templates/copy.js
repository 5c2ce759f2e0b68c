// Copies commands, manifests, Markdown and links.
import { data } from "./dom.js";

async function reachesClipboard(text, control) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Frames and plain http have no clipboard API.
    const area = Object.assign(document.createElement("textarea"), { value: text, className: "by-hand" });
    control.after(area);
    area.select();
    if (!document.execCommand("copy")) {
      area.addEventListener("blur", () => setTimeout(() => area.remove()));
      return false;
    }
    area.remove();
    control.focus();
    return true;
  }
}

export async function copy(text, control) {
  const copied = await reachesClipboard(text, control);
  control.dataset.label ??= control.textContent;
  control.textContent = copied ? "Copied" : "Copy it by hand:";
  setTimeout(() => control.replaceChildren(control.dataset.label), copied ? 1500 : 8000);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-copy], [data-markdown]");
  if (control?.matches("[data-copy]")) {
    copy(control.closest(".fix, .command").querySelector(".copyable").textContent, control);
  } else if (control) {
    copy(data.markdown[control.closest(".incident").id], control);
  }
});

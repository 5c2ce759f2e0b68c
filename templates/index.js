// The batch index: its filter, and the names of the runs in its grid.
import { all, byId, counted, hasWords, keepInHistory, wordsOf } from "./dom.js";

const textOf = (parent, selector) =>
  all(selector, parent)
    .map((part) => part.textContent.toLowerCase())
    .join(" ");

function applyFilter() {
  const words = wordsOf(byId("filter-text").value);
  const causes = all(".cause");
  for (const cause of causes) {
    const own = textOf(cause, ":scope > .searched, .sightings");
    const effects = all(".effect", cause);
    for (const effect of effects) effect.hidden = !hasWords(`${own} ${textOf(effect, ".searched")}`, words);
    const byEffect = !hasWords(own, words) && effects.some((effect) => !effect.hidden);
    cause.hidden = !(hasWords(own, words) || byEffect);
    for (const details of all(".effects", cause)) details.open = byEffect;
    for (const strip of all(`[data-cause="${cause.id}"]`)) strip.hidden = cause.hidden;
  }
  const shown = causes.filter((cause) => !cause.hidden).length;
  const tally = `${shown} of ${counted(causes.length, "root cause")}`;
  byId("filter-count").value = words.length ? tally : "";
  byId("filter-notice").hidden = !words.length;
  byId("filter-notice").textContent = `Filtered by “${words.join(" ")}”: this shows ${tally}.`;
}

const runNames = all(".run-name").map((name) => name.textContent);
for (const strip of all(".cells")) {
  for (const [at, cell] of [...strip.children].entries()) cell.title = `${runNames[at]}: ${cell.title}`;
}
if (byId("filters")) keepInHistory(byId("filters"), applyFilter);

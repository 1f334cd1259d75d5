// The screens: instructions, one item at a time, and the end of a step.
const IDLE_SECONDS = 120; // A longer pause is a break, and counts as this.
let step = data.steps[reached];
let place = 0;
let screen = "";
let lastActive = performance.now();
let wasComplete = false; // When the end of the step was last shown.
let seconds = 0; // On the item in hand, since it was last recorded.

const item = () => step.items[place];
const answer = () => ({ spans: [], seconds: 0, ...answers.get(item().id) });
const isDone = ({ id }) => !!answers.get(id)?.done;
const hasSpans = () => step.protocol === "esa" || step.protocol === "mqm";
const hasSlider = () => step.protocol !== "mqm" && !step.choices.length;
const number = (value) => value.toLocaleString("en");

function tick() {
  const now = performance.now();
  if (screen === "item") seconds += Math.min((now - lastActive) / 1000, IDLE_SECONDS);
  lastActive = now;
}

function record(change) {
  tick();
  keep(item().id, { ...answer(), at: Date.now(), ...change, seconds: Math.round(10 * (answer().seconds + seconds)) / 10 });
  seconds = 0;
  drawProgress();
}

function say(text) {
  Object.assign(byId("message"), { textContent: text, hidden: !text });
  if (text) scrollTo(0, 0);
}

function show(name) {
  tick();
  screen = name;
  for (const id of ["intro", "item", "end"]) byId(id).hidden = id !== name;
  say("");
  drawProgress();
  scrollTo(0, 0);
}

function drawProgress() {
  const value = step.items.filter(isDone).length;
  Object.assign(byId("progress"), { max: step.items.length, value });
  const which = data.steps.length > 1 ? `Step ${data.steps.indexOf(step) + 1} of ${data.steps.length}: ` : "";
  byId("count").textContent = `${which}${number(value)} of ${number(step.items.length)} done`;
}

function beginStep() {
  step = data.steps[reached];
  place = Math.max(step.items.findIndex((one) => !isDone(one)), 0);
  seconds = 0;
  draft = selection = null;
  drawPicker();
  showIntro();
}

function showIntro() {
  show("intro");
  byId("step").textContent = step.question;
  byId("instructions").replaceChildren(...step.instructions.map((line) => element("li", {}, line)));
  const terms = ([term, meaning]) => [element("dt", {}, term.replace("/", ": ")), element("dd", {}, meaning)];
  byId("levels").replaceChildren(...step.legend.flatMap(terms));
  byId("start").textContent = place || answers.has(item().id) ? "Continue" : "Start";
  byId("start").focus({ preventScroll: true });
}

const scriptOf = ({ lang, dir }) => ({ lang, dir });

function passages(texts) {
  return texts.map((text, column) => element("div", { className: "text", ...scriptOf(step.columns[column]) }, data.texts[text]));
}

function showItem(wanted) {
  if (wanted >= step.items.length) return showEnd();
  const isOther = wanted !== place;
  if (isOther && screen === "item" && answers.has(item().id) && seconds > 1) record({ at: answer().at });
  show("item");
  place = Math.max(wanted, 0);
  if (isOther) seconds = 0;
  const { texts, before, after, note } = item();
  const own = passages(texts);
  byId("question").textContent = step.question;
  byId("texts").replaceChildren(...own.map((text, at) => element("div", { dir: text.dir }, element("h3", {}, step.columns[at].title), text)));
  if (note) own[0].after(element("small", { dir: "auto" }, `Context: ${note}`));
  for (const [id, rows] of Object.entries({ before: [...before].reverse(), after })) {
    byId(id).replaceChildren(...rows.map((row) => element("div", {}, passages(row))));
    byId(id).hidden = !step.hasContext;
  }
  pieces = {};
  if (hasSpans()) own.forEach((text, at) => markable(at === own.length - 1 ? "target" : "source", text));
  if (step.protocol === "pairwise") showDifferences(...own.slice(-2));
  drawInputs();
  setDraft(null);
  byId("card").scrollIntoView({ block: byId("card").offsetHeight > innerHeight - 80 ? "start" : "nearest" });
}

function drawInputs() {
  const choice = ({ value, key, label, meaning }) => {
    const name = element("b", {}, label, key !== label.split(" ")[0] && key && element("kbd", {}, key));
    const made = button(element("span", {}, name, element("small", {}, meaning)), "", (event) => advance(event, { score: value }));
    made.setAttribute("aria-pressed", answer().score === value);
    made.dataset.key = key;
    return made;
  };
  byId("choices").replaceChildren(...step.choices.map(choice));
  byId("choices").hidden = !step.choices.length;
  byId("marking").hidden = !hasSpans();
  byId("scoring").hidden = !hasSlider();
  Object.assign(byId("slider"), { min: step.low, max: step.high, step: step.high - step.low > 10 ? 1 : (step.high - step.low) / 100 });
  byId("anchors").replaceChildren(...step.anchors.map((text) => element("span", {}, text)));
  byId("score").value = answer().score ?? "";
  byId("comment").value = answer().comment ?? "";
  Object.assign(byId("place"), { value: place + 1, max: step.items.length });
  const last = step.choices.find((one) => one.value === answers.get(step.items[place - 1]?.id)?.score);
  Object.assign(byId("back"), { disabled: !place, textContent: last ? `Back (${last.label})` : "Back" });
  byId("keys").textContent = [
    hasSpans() && "Arrows choose a word, and with Shift more · ↑ to the source · Delete removes a mark",
    step.choices.length ? "A digit answers" : hasSlider() && "Digits give the score",
    "C comment · Page Up back · Page Down skip",
  ].filter(Boolean).join(" · ");
}

function drawAnswer() {
  const { score, spans, done } = answer();
  const isMqm = step.protocol === "mqm";
  byId("slider").value = score ?? (step.low + step.high) / 2;
  byId("slider").classList.toggle("unset", score === undefined);
  byId("score").setAttribute("aria-invalid", score === undefined && byId("score").value !== "");
  byId("next").firstChild.textContent = isMqm && !spans.length ? "No errors" : "Next";
  // Words that are selected but not yet described would be lost without a sign.
  byId("next").disabled = !!draft || !(done || isMqm);
  byId("skip").disabled = !!done;
}

function setScore(text) {
  const digits = text.normalize("NFKC").replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  const score = Number(digits.replace(",", "."));
  const done = text.trim() !== "" && score >= step.low && score <= step.high;
  record({ score: done ? score : undefined, done });
  drawAnswer();
}

function advance(click, change) {
  if (click.detail > 1) return; // The second half of a double click would answer an item unread.
  record({ ...change, done: true });
  // Once the last skipped item is answered, there is no need to page through the rest.
  showItem(step.items.every(isDone) && !wasComplete ? Infinity : place + 1);
}

function showEnd() {
  show("end");
  const left = step.items.filter((one) => !isDone(one));
  const isLast = step === data.steps.at(-1);
  wasComplete = !left.length;
  byId("outcome").textContent = left.length ? `${number(left.length)} left unanswered` : isLast ? "All done. Thank you." : "This step is done";
  byId("what-next").textContent = isLast
    ? "Your answers reach nobody until you save your file and send it back."
    : "Once you go on to the next step, you cannot come back to this one.";
  byId("finish").textContent = isLast ? "Save file" : "Go on to the next step";
  byId("finish").onclick = () => {
    if (isLast) return say(saveFile());
    reach(reached + 1);
    wasComplete = false;
    beginStep();
  };
  byId("return").textContent = left.length ? "Go to the first unanswered" : "Back";
  byId("return").onclick = () => showItem(left.length ? step.items.indexOf(left[0]) : place);
  byId(left.length ? "return" : "finish").focus();
}

// What a key does; nothing where it is the browser's or a field's.
function actionOf(key, event) {
  const { id, tagName } = event.target;
  const press = (name) => () => byId(name).click();
  const isText = id === "comment" || id === "place";
  if (key === "PageUp") return press("back");
  if (key === "PageDown") return () => showItem(place + 1);
  if (key === "Escape") return () => setDraft(null);
  if (key === "Enter" && tagName !== "BUTTON") return isText ? () => byId("card").focus() : press("next");
  if (isText || (id === "score" && !/^([a-z]|Arrow.*)$/.test(key))) return;
  const keyed = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key && one.offsetParent);
  if (keyed) return () => keyed.click();
  if (key === "c") return () => byId("comment").focus();
  if (hasSlider() && /^[\d-]$/.test(key)) {
    byId("score").focus(); // The digit then lands there.
    byId("score").select();
  }
  if (!hasSpans()) return;
  if (key === "o") return press("omit");
  if (key === "Delete" || key === "Backspace") return removeNearest;
  if (id !== "slider" && /^(Arrow|Home|End)/.test(key)) return () => moveSelection(event);
}

function onKey(event) {
  if (screen !== "item" || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // With a Russian, Arabic or French layout, go by where the key is.
  const byPlace = event.code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  const key = /^[a-z\d,.]$/i.test(event.key) ? event.key.toLowerCase() : (byPlace ?? event.key);
  const action = actionOf(key, event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer one item after another.
  if (!event.repeat || key.startsWith("Arrow")) action();
}

addEventListener("keydown", onKey);
for (const type of ["keydown", "pointerdown", "pointermove", "scroll"]) addEventListener(type, tick, true);
document.addEventListener("visibilitychange", () => (document.hidden ? tick() : (lastActive = performance.now())));
addEventListener("storage", ({ key, newValue }) => {
  if (!key || newValue === null) return;
  withStorage((storage) => recall(storage, key));
  if (data.steps[reached] !== step) beginStep();
  else if (screen === "item" && key === PREFIX + item().id) showItem(place);
  drawProgress();
});
byId("help").onclick = showIntro;
byId("save").onclick = () => {
  say(saveFile());
  byId("card").focus({ preventScroll: true });
};
byId("open").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const outcome = await openFile(target.files[0]);
  target.value = "";
  beginStep();
  say(outcome);
};
byId("start").onclick = () => showItem(place || !step.items.every(isDone) ? place : Infinity);
byId("back").onclick = () => showItem(place - 1);
byId("skip").onclick = () => showItem(place + 1);
byId("next").onclick = (event) => advance(event, {});
byId("place").onchange = ({ target }) => showItem(Math.min(Math.trunc(target.valueAsNumber) || place + 1, step.items.length) - 1);
byId("comment").oninput = ({ target }) => record({ comment: target.value });
byId("score").oninput = ({ target }) => setScore(target.value);
// A click on the thumb where it starts moves nothing, and is a score all the same.
byId("slider").oninput = byId("slider").onpointerup = ({ target }) => setScore((byId("score").value = target.value));
recallAll().then(beginStep);

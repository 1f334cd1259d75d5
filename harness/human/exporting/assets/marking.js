// Selecting words and marking them as errors. Offsets count code points, as Python does, not UTF-16 units.
const SEVERITIES = { z: "Minor", x: "Major" };
const OMISSION = "Accuracy/Omission";
const BY_CHARACTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
let pieces = {}; // By side: the words, spaces and punctuation on show.
let selection = null; // {side, anchor, focus}, the last two being places among the pieces.
let draft = null; // The error being described: {span, replaces}.
let isDragging = false;

// Text only ever becomes a text node, so it cannot be taken for markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function button(label, key, onclick, className = "") {
  const made = element("button", { onclick, className }, label, key && element("kbd", {}, key.toUpperCase()));
  if (key) made.dataset.key = key;
  return made;
}

function split(text) {
  if (!Intl.Segmenter) return text.match(/[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}\p{M}\d]+|[^]\p{M}*/gu);
  const parts = (whole, granularity) => [...new Intl.Segmenter(undefined, { granularity }).segment(whole)].map((one) => one.segment);
  // In Chinese and Japanese a dictionary's idea of a word is often not the judge's.
  return parts(text, "word").flatMap((word) => (BY_CHARACTER.test(word) ? parts(word, "grapheme") : word));
}

function markable(side, passage) {
  let end = 0;
  pieces[side] = split(passage.textContent).map((text, place) => {
    const node = element("span", {}, text);
    Object.assign(node.dataset, { side, place });
    return { node, text, start: end, end: (end += [...text].length), isSpace: !text.trim() };
  });
  passage.replaceChildren(...pieces[side].map((piece) => piece.node));
  passage.classList.add("markable");
}

// Two translations often differ in a word or a dash, which takes long to find unaided.
function showDifferences(...passages) {
  const [a, b] = passages.map((passage) => split(passage.textContent));
  if (a.length * b.length > 1e6) return;
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  a.forEach((x, i) => b.forEach((y, j) => {
    longest[i + 1][j + 1] = x === y ? longest[i][j] + (x.trim() ? 3 : 1) : Math.max(longest[i][j + 1], longest[i + 1][j]);
  }));
  const common = [new Set(), new Set()];
  for (let [i, j] = [a.length, b.length]; i && j; ) {
    if (a[i - 1] === b[j - 1]) [--i, --j].forEach((place, side) => common[side].add(place));
    else if (longest[i - 1][j] > longest[i][j - 1]) i--;
    else j--;
  }
  [a, b].forEach((texts, side) => {
    const shown = (text, place) => (common[side].has(place) ? text : element("span", { className: "differs" }, text));
    passages[side].replaceChildren(...texts.map(shown));
  });
}

const covers = (span, side, piece) => (span.side ?? "target") === side && span.start < piece.end && piece.start < span.end;

function select(side, anchor, focus) {
  selection = { side, anchor, focus };
  const range = pieces[side].slice(Math.min(anchor, focus), Math.max(anchor, focus) + 1);
  // A space alone can be an error, but one at the edge of some words is a slip of the hand.
  const words = range.some((piece) => !piece.isSpace) ? range.filter((piece) => !piece.isSpace) : range;
  const span = { side, start: words[0].start, end: words.at(-1).end };
  const earlier = draft?.span.side === side ? draft : { span: {} };
  draft = { ...earlier, span: { ...earlier.span, ...span, ...(side === "source" ? missing() : {}) } };
  drawMarks();
}

const missing = () => ({ omission: true, ...(step.categories.length ? { category: OMISSION } : {}) });

function describe(change) {
  const span = Object.assign(draft.span, change);
  if (span.severity && (span.category || !step.categories.length)) {
    const spans = answer().spans.filter((_, place) => place !== draft.replaces);
    draft = null;
    if (selection) selection.anchor = selection.focus;
    record({ spans: [...spans, span] });
    byId("card").focus({ preventScroll: true });
  }
  drawMarks();
}

function choose(category) {
  // A non-translation is of the whole segment, and has one weight.
  const whole = { side: "target", start: 0, end: pieces.target.at(-1).end, severity: "major" };
  describe({ category, omission: category === OMISSION, ...(category === "Non-translation" ? whole : {}) });
}

function setDraft(next) {
  draft = next;
  selection = null;
  drawMarks();
  byId("card").focus({ preventScroll: true });
}

function removeMark(place) {
  record({ spans: answer().spans.filter((_, other) => other !== place) });
  setDraft(null);
}

// The mark under the keyboard's selection, or else the last one.
function removeNearest() {
  const { spans } = answer();
  const under = (span) => !draft || !selection || covers(span, selection.side, pieces[selection.side][selection.focus]);
  const place = draft?.replaces ?? spans.findLastIndex(under);
  if (place >= 0) removeMark(place);
}

function drawPicker() {
  const meaningOf = (term) => new Map(step.legend).get(term);
  const taken = new Set("zxoc");
  const groups = new Map();
  for (const category of step.categories) {
    const path = category.split("/");
    const name = path.at(-1);
    const group = step.categories.filter((one) => one.startsWith(`${path[0]}/`)).length > 1 ? path[0] : "";
    const key = [...name.toLowerCase(), ..."abcdefghijklmnopqrstuvwxyz"].find((one) => /[a-z]/.test(one) && !taken.has(one));
    taken.add(key);
    const made = Object.assign(button(name, key, () => choose(category)), { value: category, title: meaningOf(category) });
    groups.set(group, [...(groups.get(group) ?? []), made]);
  }
  const row = ([group, buttons]) => [element("span", {}, group), element("div", { className: "row" }, buttons)];
  byId("categories").replaceChildren(...[...groups].flatMap(row));
  const severityButton = ([key, name]) => {
    const value = name.toLowerCase();
    return Object.assign(button(name, key, () => describe({ severity: value }), value), { value, title: meaningOf(name) });
  };
  byId("severities").replaceChildren(...Object.entries(SEVERITIES).map(severityButton));
}

function drawMarks() {
  const { spans } = answer();
  for (const [side, own] of Object.entries(pieces)) {
    own.forEach((piece, place) => {
      const severities = spans.filter((span) => covers(span, side, piece)).map((span) => span.severity);
      piece.node.className = severities.includes("major") ? "major" : (severities[0] ?? "");
      piece.node.classList.toggle("selected", !!draft && covers(draft.span, side, piece));
      piece.node.classList.toggle("caret", !!selection?.byKeys && selection.side === side && selection.focus === place);
    });
  }
  const isOpen = !!draft && !isDragging;
  byId("picker").hidden = !isOpen;
  byId("found").hidden = isOpen;
  for (const one of byId("picker").querySelectorAll("[value]")) {
    one.setAttribute("aria-pressed", [draft?.span.category, draft?.span.severity].includes(one.value));
  }
  byId("marks").replaceChildren(...spans.map(markLabel));
  drawAnswer();
  if (isOpen) byId("picker").scrollIntoView({ block: "nearest" });
}

function markLabel(span, place) {
  const words = [...(pieces[span.side] ?? []).filter((piece) => covers(span, span.side, piece)).map((piece) => piece.text).join("")];
  const kind = span.category?.split("/").at(-1) ?? (span.omission && "missing");
  const quoted = element("bdi", {}, words.length > 40 ? `${words.slice(0, 40).join("")}…` : words.join(""));
  const label = [element("b", {}, [span.severity, kind].filter(Boolean).join(" · ")), " ", quoted];
  const edit = button(element("span", {}, label), "", () => setDraft({ span: { ...span }, replaces: place }));
  const remove = Object.assign(button("×", "", () => removeMark(place)), { title: "Remove this mark" });
  return element("span", { className: span.severity }, edit, remove);
}

// The place that a key leads to from the selection; none if there is no line above or below.
function placeAfter(key, { side, focus }) {
  const words = pieces[side].flatMap((piece, place) => (piece.isSpace ? [] : place));
  const box = (place) => pieces[side][place].node.getBoundingClientRect();
  if (key === "Home" || key === "End") return words.at(key === "End" ? -1 : 0);
  if (key === "ArrowUp" || key === "ArrowDown") {
    const here = box(Math.max(focus, 0));
    const lines = (place) => Math.round((box(place).top - here.top) / here.height) * (key === "ArrowUp" ? -1 : 1);
    const distance = (place) => 1e4 * lines(place) + Math.abs(box(place).left - here.left);
    return words.filter((place) => lines(place) > 0).sort((a, b) => distance(a) - distance(b))[0];
  }
  const isForward = (key === "ArrowRight") === (pieces[side][0].node.parentNode.dir === "ltr");
  if (focus < 0) return words.at(isForward ? 0 : -1);
  return (isForward ? words.find((place) => place > focus) : words.findLast((place) => place < focus)) ?? focus;
}

function moveSelection({ key, shiftKey }) {
  const from = selection ?? { side: "target", focus: -1 };
  const focus = !selection && key === "ArrowDown" ? 0 : placeAfter(key, from);
  if (focus !== undefined) select(from.side, shiftKey && selection ? from.anchor : focus, focus);
  else if (!shiftKey && (key === "ArrowUp") === (from.side === "target")) select(key === "ArrowUp" ? "source" : "target", 0, 0);
  if (selection) selection.byKeys = true;
  drawMarks();
}

// A finger stays bound to the element that it first touched, so ask what is under the pointer.
function pieceAt({ clientX, clientY }) {
  const { side, place } = document.elementFromPoint(clientX, clientY)?.dataset ?? {};
  return side && { side, place: Number(place) };
}

let undoDrag = null;
let dragStart = null;
byId("texts").addEventListener("pointerdown", (event) => {
  const at = pieceAt(event);
  if (!at || event.button) return;
  undoDrag = [selection, draft];
  dragStart = event;
  // A finger cannot drag down a line without scrolling, so a second tap extends the selection.
  const isSecondTap = event.pointerType === "touch" && draft && selection?.anchor === selection?.focus;
  const isExtended = (event.shiftKey || isSecondTap) && selection?.side === at.side;
  isDragging = true;
  select(at.side, isExtended ? selection.anchor : at.place, at.place);
});
addEventListener("pointermove", (event) => {
  const at = isDragging && pieceAt(event);
  if (at && at.side === selection.side && at.place !== selection.focus) select(at.side, selection.anchor, at.place);
});
// Otherwise the browser takes a quick sideways drag for a fling, and the next tap only stops that.
byId("texts").addEventListener("touchmove", (event) => {
  const { clientX, clientY } = event.touches[0];
  const isSideways = isDragging && Math.abs(clientX - dragStart.clientX) > Math.abs(clientY - dragStart.clientY);
  if (isSideways && event.touches.length === 1 && event.cancelable) event.preventDefault();
}, { passive: false });
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    if (!isDragging) return;
    isDragging = false;
    if (type === "pointercancel") [selection, draft] = undoDrag; // The touch turned out to be a scroll.
    drawMarks();
  });
}
byId("omit").onclick = () => setDraft({ span: { side: "target", ...missing() } });
byId("cancel").onclick = () => setDraft(null);

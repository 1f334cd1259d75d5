// The segment browser: filtering, sorting and paging. Only one page of cards exists at a time.
const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 120;
const documents = [...new Set(data.segments.map((segment) => segment.document).filter(Boolean))].sort();
const kinds = [...new Set(data.systems.flatMap((system) => Object.values(system.faults).flat().map(([kind]) => kind)))].sort();
const systemNamed = (name) => data.systems.find((system) => system.name === name);

// In any letter case, and with any kind of space or apostrophe.
function searchPattern(search) {
  const literal = search.normalize().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return search ? new RegExp(literal.replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]"), "giu") : null;
}

// What the controls ask for. With no B, A is set against the best of all the others.
function readView() {
  const asked = Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));
  const [first, second] = [asked.a, asked.b].map(systemNamed);
  const others = second ? [second] : data.systems;
  return {
    ...asked,
    systems: [first, ...others.filter((system) => system !== first)],
    isPair: second && second !== first,
    metric: controls.metric.selectedIndex,
    pattern: searchPattern(asked.search.trim()),
    number: Number(asked.search.match(/^\s*#([\d,]+)\s*$/)?.[1].replaceAll(",", "")),
    ngram: wordsOf(asked.ngram.normalize()),
    criterion: judged.criteria[controls.criterion.selectedIndex],
    segment: Number(asked.segment),
  };
}

function merit(view, system, place) {
  return data.metrics[view.metric].sign * system.scores[view.metric][place];
}

function lead(view, place) {
  const [first, ...others] = view.systems.map((system) => merit(view, system, place));
  return (others.length && first - Math.max(...others)) || 0;
}

const faultsOf = (view, place) => view.systems.flatMap((system) => system.faults[place] ?? []);
const errorsOf = (view, place) => view.systems.flatMap((system) => spansOf(system.name, place));
const isOfKind = (span, kind) => span.severity === kind || `${span.category}/`.startsWith(`${kind}/`);

const SHOWN = {
  all: () => true,
  differ: (view, place) => view.systems.some((system) => system.texts[place] !== view.systems[0].texts[place]),
  ahead: (view, place) => lead(view, place) > 0,
  behind: (view, place) => lead(view, place) < 0,
  critical: (view, place) => faultsOf(view, place).some((fault) => fault[3] === "critical"),
  faults: (view, place) => faultsOf(view, place).length,
  rated: (view, place) => view.systems.some((system) => ratingsOf(system.name, place).length),
  errors: (view, place) => errorsOf(view, place).length,
  unknown: (view, place) => data.segments[place].unknown,
};

const SORT_KEYS = {
  number: (view, place) => place,
  ahead: (view, place) => -lead(view, place),
  behind: lead,
  worst: (view, place) => {
    const value = merit(view, view.systems[0], place);
    return Number.isNaN(value) ? Number.MAX_VALUE : value;
  },
  judges: (view, place) => {
    const values = merits(view.systems[0].name, place, view.criterion);
    return values.length ? values.reduce((sum, value) => sum + value) / values.length : Number.MAX_VALUE;
  },
  discord: (view, place) => -Math.max(...view.systems.map((system) => discord(system.name, place, view.criterion))),
};

function hasText(view, place) {
  const { number, source, references } = data.segments[place];
  const numbers = [...references, ...view.systems.map((system) => system.texts[place])];
  const texts = [source?.normalize() ?? "", ...numbers.map((one) => data.texts[one])];
  return number === view.number || texts.some((text) => text.search(view.pattern) >= 0);
}

// How often A has the n-gram, up to the most that one reference has, as in BLEU.
function timesRight(view, place) {
  const times = (number) => occurrences(view.ngram, data.texts[number]).length;
  const own = times(view.systems[0].texts[place]);
  return own && Math.min(own, Math.max(0, ...data.segments[place].references.map(times)));
}

function passes(view, place) {
  const segment = data.segments[place];
  return (
    (!view.band || segment.band === view.band) &&
    (!view.document || segment.document === view.document) &&
    (!view.kind || faultsOf(view, place).some(([kind]) => kind === view.kind)) &&
    (!view.error || errorsOf(view, place).some((span) => isOfKind(span, view.error))) &&
    SHOWN[view.show](view, place) &&
    (!view.pattern || hasText(view, place)) &&
    (!view.ngram.length || timesRight(view, place))
  );
}

// In words, as paper has no controls.
function describeFilters(view, places) {
  const chosen = [...byId("filters").querySelectorAll("label > [name]")].filter((one) => one.value !== defaultOf(one));
  if (chosen.length && data.systems[1] && !chosen.includes(controls.a)) chosen.unshift(controls.a);
  const phrases = chosen.map((one) => `${one.parentNode.firstChild.data.trim()}: ${one.selectedOptions?.[0].text ?? `“${one.value}”`}`);
  const right = view.ngram.length && places.reduce((sum, place) => sum + timesRight(view, place), 0);
  return [
    places.length < data.segments.length && `Filtered from ${counted(data.segments.length, "segment")}.`,
    phrases.length && `${phrases.join("; ")}.`,
    right && `A has that n-gram right ${counted(right, "time")}.`,
  ].filter(Boolean).join(" ");
}

// Why a segment that was asked for by its number is not on show.
function explainAbsence(number, places) {
  if (!number || places.some((place) => data.segments[place].number === number)) return [];
  if (data.segments.some((one) => one.number === number)) {
    return [`Segment ${number} does not pass these filters. `, element("a", { href: `#segments?segment=${number}` }, "Show it")];
  }
  if (number > data.size) return [`There is no segment ${number}: the test set has ${counted(data.size, "segment")}.`];
  const command = element("code", {}, `harness report RUN --search "#${number}"`);
  return [`Segment ${number} is not among the ${counted(data.segments.length, "segment")} that this page holds. To see it: `, command];
}

function drawBrowser() {
  const view = readView();
  const places = [...data.segments.keys()].filter((place) => passes(view, place));
  const keys = new Map(places.map((place) => [place, SORT_KEYS[view.sort](view, place)]));
  places.sort((a, b) => keys.get(a) - keys.get(b));

  const pages = Math.max(1, Math.ceil(places.length / PAGE_SIZE));
  const linked = places.findIndex((place) => data.segments[place].number === view.segment);
  const page = Math.max(1, Math.min(pages, Math.floor(linked < 0 ? view.page : linked / PAGE_SIZE + 1)));
  Object.assign(controls.page, { value: page, max: pages });
  byId("pages").textContent = pages.toLocaleString("en");
  for (const button of document.querySelectorAll("[data-step]")) {
    button.ariaDisabled = page === (button.dataset.step < 0 ? 1 : pages);
  }

  const [start, end] = [(page - 1) * PAGE_SIZE, Math.min(page * PAGE_SIZE, places.length)];
  const [from, to, total] = [start + 1, end, places.length].map((count) => count.toLocaleString("en"));
  byId("cards").replaceChildren(...places.slice(start, end).map((place) => card(place, view)));
  byId("count").textContent = places.length
    ? `Segments ${from}–${to} of ${total}, scored by ${data.metrics[view.metric].name}.`
    : "No segment matches.";
  byId("filtered").textContent = describeFilters(view, places);
  byId("clear").hidden = !byId("filtered").textContent;
  byId("clear").href = address("segments", clearedFilters());
  const ignored = unmet.length ? [`This run has nothing for ${unmet.join(", ")} in the address. `] : [];
  byId("absent").replaceChildren(...ignored, ...explainAbsence(view.segment || view.number, places));
  controls.ngram.parentNode.hidden = !view.ngram.length && document.activeElement !== controls.ngram;
  const legend = view.marks === "pair" && !view.isPair ? "rest" : view.marks;
  for (const one of document.querySelectorAll("[data-marks]")) one.hidden = one.dataset.marks !== legend;
}

function clearedFilters() {
  return Object.fromEntries([...byId("segments").querySelectorAll("[name]")].map(({ name }) => [name, null]));
}

function fillFilters() {
  const names = data.systems.map((system) => system.name);
  const [{ band, references }] = data.segments;
  fillList(controls.a, names);
  fillList(controls.b, names, "All others");
  fillList(controls.band, band ? data.bands : [], "All");
  fillList(controls.document, documents, "All");
  fillList(controls.kind, kinds, "All", (kind) => kind.replaceAll("_", " "));
  fillList(controls.criterion, judged.criteria.map(({ name }) => name));
  fillList(controls.error, judged.errors, "All");
  const options = [...controls.show.options, ...controls.sort.options, ...controls.marks.options];
  const drop = (...values) => options.filter(({ value }) => values.includes(value)).forEach((option) => option.remove());
  if (!kinds.length) drop("critical", "faults");
  if (!judged.criteria.length) drop("rated", "judges", "discord");
  if (!judged.errors.length) drop("errors");
  if (!references.length) drop("both", "added");
  if (names.length < 2) drop("pair", "differ", "ahead", "behind");
  if (!band) drop("unknown");
  for (const list of byId("filters").querySelectorAll("select")) {
    list.parentNode.hidden = list.length < ([controls.b, controls.document].includes(list) ? 3 : 2);
  }
}

function startBrowser() {
  fillFilters();
  drawers.push(drawBrowser);
  const rewind = () => (controls.page.value = controls.segment.value = "");
  // These run before the window's listener, which draws.
  byId("filters").addEventListener("change", ({ target }) => target.matches("select") && target !== controls.marks && rewind());
  controls.page.addEventListener("change", () => (controls.segment.value = ""));
  controls.b.addEventListener("change", () => {
    const [usual, wanted] = controls.b.value ? ["both", "pair"] : ["pair", defaultOf(controls.marks)];
    if (controls.marks.value === usual) controls.marks.value = wanted;
  });
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  let timer;
  byId("filters").addEventListener("input", ({ target }) => {
    if (target.type !== "search") return;
    clearTimeout(timer);
    timer = setTimeout(() => (rewind(), update(target)), TYPING_PAUSE_MS);
  });
  for (const button of document.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => {
      if (button.ariaDisabled === "true") return;
      controls.segment.value = "";
      controls.page.value = Number(controls.page.value) + Number(button.dataset.step);
      update(button);
      // From the buttons under the cards, this also goes back to their top.
      byId(button.dataset.step < 0 ? "previous" : "next").focus({ preventScroll: true });
      if (!button.id) byId("count").scrollIntoView();
    });
  }
}

startBrowser();

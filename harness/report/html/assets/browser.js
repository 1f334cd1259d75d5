// The segment browser: filtering, sorting and paging. Only one page of cards exists at a time.
const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 120;
const documents = [...new Set(data.segments.map((segment) => segment.document).filter(Boolean))].sort();
const kinds = [...new Set(data.systems.flatMap((system) => Object.values(system.faults).flat().map(([kind]) => kind)))].sort();
const browsing = { view: null, places: [], start: 0, folded: null, timer: 0 };

const fold = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'");

// What the controls ask for. With no B, A is set against the best of all the others.
function readView() {
  const [first, second] = ["first", "second"].map((id) => data.systems[byId(id).value]);
  const others = second ? [second] : data.systems;
  return {
    systems: [first, ...others.filter((system) => system !== first)],
    metric: byId("metric").selectedIndex,
    search: fold(byId("search").value).trim(),
    band: data.bands[byId("band").value],
    document: documents[byId("document").value],
    kind: kinds[byId("kind").value],
    criterion: judged.criteria[byId("criterion").value],
    error: judged.errors[byId("error").value],
    show: byId("show").value,
    sort: byId("sort").value,
    marks: byId("marks").value,
  };
}

function merit(view, system, place) {
  return data.metrics[view.metric].sign * (system.scores[view.metric][place] ?? NaN);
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
  const segment = data.segments[place];
  if (view.search === `#${segment.number}`) return true;
  browsing.folded ??= { texts: data.texts.map(fold), sources: data.segments.map(({ source }) => fold(source ?? "")) };
  const found = (number) => browsing.folded.texts[number].includes(view.search);
  return (
    browsing.folded.sources[place].includes(view.search) ||
    segment.references.some(found) ||
    view.systems.some((system) => found(system.texts[place]))
  );
}

function passes(view, place) {
  const segment = data.segments[place];
  return (
    (!view.band || segment.band === view.band) &&
    (!view.document || segment.document === view.document) &&
    (!view.kind || faultsOf(view, place).some(([kind]) => kind === view.kind)) &&
    (!view.error || errorsOf(view, place).some((span) => isOfKind(span, view.error))) &&
    SHOWN[view.show](view, place) &&
    (!view.search || hasText(view, place))
  );
}

function applyFilters() {
  const view = (browsing.view = readView());
  const places = [...data.segments.keys()].filter((place) => passes(view, place));
  const keys = new Map(places.map((place) => [place, SORT_KEYS[view.sort](view, place)]));
  browsing.places = places.sort((a, b) => keys.get(a) - keys.get(b));
  byId("legend").hidden = !["both", "added"].includes(view.marks);
  byId("severities").hidden = view.marks !== "errors";
  showPage(0);
}

function showPage(start) {
  const { places, view } = browsing;
  const end = Math.min(start + PAGE_SIZE, places.length);
  const [from, to, total] = [start + 1, end, places.length].map((count) => count.toLocaleString("en"));
  browsing.start = start;
  byId("cards").replaceChildren(...places.slice(start, end).map((place) => card(place, view)));
  byId("count").textContent = places.length
    ? `Segments ${from}–${to} of ${total}, scored by ${data.metrics[view.metric].name}.`
    : "No segment matches.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === places.length;
}

function goToSegments() {
  byId("count").focus({ preventScroll: true });
  byId("segments").scrollIntoView();
}

// Show the segments that these values of the controls pick out, whatever was chosen before.
function browse(values) {
  byId("filters").reset();
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  applyFilters();
  goToSegments();
}

function startBrowser() {
  const names = data.systems.map((system) => system.name);
  fillList(byId("first"), names);
  fillList(byId("second"), names, "All others");
  fillList(byId("band"), data.bands, "All");
  fillList(byId("document"), documents, "All");
  fillList(byId("kind"), kinds.map((kind) => kind.replaceAll("_", " ")), "All");
  byId("kind").parentNode.hidden = !kinds.length;
  for (const option of byId("show").querySelectorAll("[value=critical], [value=faults]")) option.hidden = !kinds.length;
  fillList(byId("criterion"), judged.criteria.map(({ name }) => name));
  fillList(byId("error"), judged.errors, "All");
  byId("criterion").parentNode.hidden = judged.criteria.length < 2;
  byId("error").parentNode.hidden = !judged.errors.length;
  const options = [...byId("filters").querySelectorAll("option")];
  const drop = (...values) => options.filter(({ value }) => values.includes(value)).forEach((option) => option.remove());
  if (!judged.criteria.length) drop("rated", "judges", "discord");
  if (!judged.errors.length) drop("errors");
  if (!data.segments[0].references.length) drop("both", "added");
  byId("marks").parentNode.hidden = byId("marks").length < 2;
  byId("list-faults")?.addEventListener("click", () => browse({ show: "faults" }));
  byId("second").parentNode.hidden = names.length < 2;
  byId("band").parentNode.hidden = !data.segments[0].band;
  byId("show").querySelector("[value=unknown]").hidden = !data.segments[0].band;
  byId("document").parentNode.hidden = documents.length < 2;

  byId("metric").addEventListener("change", applyFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  for (const list of byId("filters").querySelectorAll("select")) list.addEventListener("change", applyFilters);
  byId("search").addEventListener("input", () => {
    clearTimeout(browsing.timer);
    browsing.timer = setTimeout(applyFilters, TYPING_PAUSE_MS);
  });
  for (const [id, step] of [["previous", -PAGE_SIZE], ["next", PAGE_SIZE]]) {
    byId(id).addEventListener("click", () => {
      showPage(browsing.start + step);
      goToSegments();
    });
  }
  applyFilters();
}

startBrowser();

// One segment as a card: its source, its references, and a row for each distinct output.
let examples;

const MOST_DIGITS = 6;
const tag = (text, className = "tag") => element("bdi", { className }, text);

function card(place, view) {
  const segment = data.segments[place];
  const references = segment.references.map((number) => data.texts[number]);
  const heading = element(
    "h3",
    {},
    element("a", { href: address("segments", { segment: segment.number, page: null }) }, `Segment ${segment.number}`),
    segment.band && tag(`match ${segment.match}%`),
    segment.document && tag(segment.document),
    segment.unknown && tag(`unknown: ${segment.unknown.join(", ")}`),
  );
  const source = segment.source?.normalize();
  return element(
    "article",
    { className: segment.number === view.segment ? "card linked" : "card" },
    heading,
    source != null && row("given", "Source", "", withMatches(passage(source, SOURCE_LANGUAGE), source, view)),
    references.map((_, order) => referenceRow(references, order, place, view)),
    groupsOfEqualOutput(view.systems, place, view.metric).map((group) => outputRow(group, place, references, view)),
    segment.stored && disclosure("Best match in the training data", () => [exampleRow(["match", ...segment.stored])]),
  );
}

function withMatches(node, text, view) {
  const found = view.pattern ? [...text.matchAll(view.pattern)].map(({ 0: match, index }) => [index, index + match.length]) : [];
  return highlight(node, [...found, ...occurrences(view.ngram, text)], "found");
}

// With as many decimal places as it takes to show which of the card's scores is the better.
function scoreText(system, place, view) {
  const scores = [...new Set(view.systems.map((one) => one.scores[view.metric][place]))];
  const shows = (digits) => new Set(scores.map((score) => score.toFixed(digits))).size;
  let { digits } = data.metrics[view.metric];
  while (shows(digits) < shows(MOST_DIGITS)) digits++;
  const score = system.scores[view.metric][place];
  return Number.isNaN(score) ? "-" : score.toFixed(digits);
}

function row(kind, label, score, ...content) {
  return element(
    "div",
    { className: `row ${kind}` },
    element("bdi", { className: "label" }, label),
    element("span", { className: "score" }, score),
    element("div", {}, ...content),
  );
}

const referenceName = (references, order) => (references.length > 1 ? `reference ${order + 1}` : "the reference");

function referenceRow(references, order, place, view) {
  // The name under which the judges rated it, if they did.
  const [reference, name] = [references[order], judged.references[order]];
  const text = passage(reference, TARGET_LANGUAGE, view.marks === "errors" ? withErrors(reference, spansOf(name, place)) : reference);
  const label = references.length > 1 ? `Reference ${order + 1}` : "Reference";
  return row("given", label, "", withMatches(text, reference, view), ...ratingLines(name, place, reference));
}

function groupsOfEqualOutput(systems, place, metric) {
  const groups = new Map();
  for (const system of systems) {
    const ratings = JSON.stringify(ratingsOf(system.name, place));
    const key = `${system.texts[place]} ${system.scores[metric][place]} ${system.faults[place]} ${ratings}`;
    groups.set(key, [...(groups.get(key) ?? []), system]);
  }
  return [...groups.values()];
}

function outputRow(group, place, references, view) {
  const [system] = group;
  const output = data.texts[system.texts[place]];
  const faults = system.faults[place] ?? [];
  const written = system.written[place]?.map((text) => `“${text.replaceAll("\n", "↵")}”`);
  const explained = group.filter((one) => one.examples[place] || one.confidences[place] != null);
  const comparison = comparisonOf(system, place, references, view);
  const spans = view.marks === "errors" ? spansOf(system.name, place) : [];
  const text = passage(output, TARGET_LANGUAGE, comparison?.nodes ?? withErrors(output, spans));
  // A fault's place counts code points.
  const offset = (points) => [...output].slice(0, points).join("").length;
  highlight(text, faults.flatMap(([, , span]) => (span ? [span.map(offset)] : [])), "fault");
  const equalled = references.indexOf(output);
  const names = comparison && view.marks !== "pair" && references.length > 1 && equalled < 0;
  return row(
    "output",
    group.map((one) => one.name).join(", "),
    scoreText(system, place, view),
    withMatches(text, output, view),
    !output.trim() && !faults.length && tag("empty", "tag fault"),
    equalled >= 0 && tag(`✓ equals ${referenceName(references, equalled)}`, "tag exact"),
    names && tag(`against ${referenceName(references, comparison.nearest)}`, "tag against"),
    faults.map(([, text, , severity]) => (severity === "minor" ? tag(text) : tag(`! ${text}`, "tag fault"))),
    comparison?.note && element("p", { className: "note written" }, comparison.note),
    written && element("p", { className: "note written" }, "As written: ", element("bdi", {}, written[0]), " → ", element("bdi", {}, written[1])),
    ratingLines(system.name, place, output),
    explained.length > 0 && disclosure("Examples", () => explained.flatMap((one) => explanation(one, place))),
  );
}

// A and B are each marked against the other, which shows what is missing. With no B, the rest are against A.
function comparisonOf(system, place, references, view) {
  const [first, second] = view.systems;
  const output = (one) => data.texts[one.texts[place]];
  if (view.marks === "pair") {
    const other = system === first && view.isPair ? second : first;
    return compared(output(system), [output(other)], !view.isPair);
  }
  const compares = references.length && ["both", "added"].includes(view.marks);
  return compares ? compared(output(system), references, view.marks === "both") : null;
}

// Its content is built when it is first opened.
function disclosure(title, build) {
  const details = element("details", {}, element("summary", {}, title));
  details.addEventListener("toggle", () => details.append(...build()), { once: true });
  return details;
}

function explanation(system, place) {
  examples ??= JSON.parse(byId("examples").textContent);
  const figures = Object.entries({ confidence: system.confidences[place], coverage: system.coverages[place] })
    .filter(([, value]) => value != null)
    .map(([name, value]) => tag(`${name} ${Math.floor(value / 10)}%`));
  const used = examples.used[data.systems.indexOf(system)][place];
  return [element("p", {}, element("b", {}, system.name), figures), ...used.map((one) => exampleRow(examples.pool[one]))];
}

function exampleRow([kind, source, target, note]) {
  return element(
    "div",
    { className: "example" },
    element("span", { className: "label" }, kind),
    passage(source, SOURCE_LANGUAGE),
    passage(target, TARGET_LANGUAGE),
    element("span", { className: "label" }, note),
  );
}

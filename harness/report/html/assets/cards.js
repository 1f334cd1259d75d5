// One segment as a card: its source, its references, and a row for each distinct output.
let examples;

const decimal = (value, digits) => (value == null ? "-" : (value / 10 ** digits).toFixed(digits));
const tag = (text, className = "tag") => element("bdi", { className }, text);

function card(place, view) {
  const segment = data.segments[place];
  const references = segment.references.map((number) => data.texts[number]);
  const heading = element(
    "h3",
    {},
    `Segment ${segment.number}`,
    segment.band && tag(`match ${segment.match}%`),
    segment.document && tag(segment.document),
    segment.unknown && tag(`unknown: ${segment.unknown.join(", ")}`),
  );
  return element(
    "article",
    { className: "card" },
    heading,
    segment.source !== null && row("given", "Source", "", passage(segment.source, SOURCE_LANGUAGE)),
    references.map((reference, order) => referenceRow(reference, judged.references[order], place, view)),
    groupsOfEqualOutput(view.systems, place, view.metric).map((group) => outputRow(group, place, references, view)),
    segment.stored && disclosure("Best match in the training data", () => [exampleRow(["match", ...segment.stored])]),
  );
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

// `name` is that under which the judges rated it, if they did.
function referenceRow(reference, name, place, view) {
  const content = view.marks === "errors" ? withErrors(reference, spansOf(name, place)) : reference;
  return row("given", "Reference", "", passage(reference, TARGET_LANGUAGE, content), ...ratingLines(name, place, reference));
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
  const spans = view.marks === "errors" ? spansOf(system.name, place) : [];
  const compares = references.length && ["both", "added"].includes(view.marks);
  const content = spans.length ? withErrors(output, spans) : compares ? marked(output, references, view.marks) : located(output, faults);
  return row(
    "output",
    group.map((one) => one.name).join(", "),
    decimal(system.scores[view.metric][place], data.metrics[view.metric].digits),
    passage(output, TARGET_LANGUAGE, content),
    !output.trim() && !faults.length && tag("empty", "tag fault"),
    references.includes(output) && tag("✓ equals the reference", "tag exact"),
    faults.map(([, text, , severity]) => (severity === "minor" ? tag(text) : tag(`! ${text}`, "tag fault"))),
    written && element("p", { className: "note written" }, "As written: ", element("bdi", {}, written[0]), " → ", element("bdi", {}, written[1])),
    ratingLines(system.name, place, output),
    explained.length > 0 && disclosure("Examples", () => explained.flatMap((one) => explanation(one, place))),
  );
}

// The output as nodes, with the place of each fault marked. Places count code points.
function located(output, faults) {
  const characters = [...output];
  const nodes = [];
  let reached = 0;
  for (const [start, end] of faults.map((fault) => fault[2]).filter(Boolean).sort((a, b) => a[0] - b[0])) {
    if (start < reached || start === end) continue;
    nodes.push(characters.slice(reached, start).join(""), element("mark", { className: "fault" }, characters.slice(start, end).join("")));
    reached = end;
  }
  return [...nodes, characters.slice(reached).join("")];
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

// One segment as a card: its source, its references, and a row for each distinct output.
let examples;

const tenths = (value) => (value == null ? "-" : (value / 10).toFixed(1));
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
    references.map((reference) => row("given", "Reference", "", passage(reference, TARGET_LANGUAGE))),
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

function groupsOfEqualOutput(systems, place, metric) {
  const groups = new Map();
  for (const system of systems) {
    const key = `${system.texts[place]} ${system.scores[metric][place]} ${system.faults[place]}`;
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
  return row(
    "output",
    group.map((one) => one.name).join(", "),
    tenths(system.scores[view.metric][place]),
    passage(output, TARGET_LANGUAGE, references.length && view.marks !== "none" ? marked(output, references, view.marks) : located(output, faults)),
    !output.trim() && !faults.length && tag("empty", "tag fault"),
    references.includes(output) && tag("✓ equals the reference", "tag exact"),
    faults.map(([, text, , severity]) => (severity === "minor" ? tag(text) : tag(`! ${text}`, "tag fault"))),
    written && element("p", { className: "note written" }, "As written: ", element("bdi", {}, written[0]), " → ", element("bdi", {}, written[1])),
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

// What the judges said of each output: their scores, preferences and error spans.
const judged = JSON.parse(byId("ratings").textContent);
const OUTCOMES = { 1: "better than", 0: "tied with", "-1": "worse than" };

// Each has judge, criterion, score, against, comment and spans. The page holds each name once, and numbers stand for it.
function ratingsOf(name, place) {
  const named = (number) => judged.names[number];
  return (judged.ratings[judged.systems.indexOf(name)]?.[place] ?? []).map(([judge, criterion, score, against, comment, ...spans]) => ({
    judge: named(judge),
    criterion: judged.criteria[criterion],
    score,
    against: named(against),
    comment: named(comment),
    spans: spans.map(([severity, category, start, end, inSource, comment]) => (
      { severity: named(severity), category: named(category), start, end, inSource, comment: named(comment) }
    )),
  }));
}

const spansOf = (name, place) => ratingsOf(name, place).flatMap((rating) => rating.spans);
const isSlight = (span) => ["minor", "neutral"].includes(span.severity);

// The scores for one criterion, turned so that more is better.
function merits(name, place, criterion) {
  return ratingsOf(name, place)
    .filter((rating) => rating.criterion === criterion)
    .map((rating) => criterion.sign * rating.score);
}

// How far apart the judges of one output, or of one pair, are at most.
function discord(name, place, criterion) {
  const own = ratingsOf(name, place).filter((rating) => rating.criterion === criterion);
  const gaps = own.flatMap((one) => own.filter(({ against }) => against === one.against).map(({ score }) => one.score - score));
  return Math.max(0, ...gaps);
}

// Offsets count code points, and in an output they start after its leading white space.
const LEADING_SPACE = /^[\p{White_Space}\x1c-\x1f]*/u;
const codePoints = (output) => [...output.replace(LEADING_SPACE, "")];

// The output as nodes. Where spans overlap, the graver one shows.
function withErrors(output, spans) {
  const placed = spans.filter((span) => span.start !== null && !span.inSource);
  const runs = [{ className: "", text: output.match(LEADING_SPACE)[0] }];
  codePoints(output).forEach((character, at) => {
    const over = placed.filter((span) => span.start <= at && at < span.end);
    const className = over.length ? `error ${over.every(isSlight) ? "minor" : "major"}` : "";
    if (runs.at(-1).className === className) runs.at(-1).text += character;
    else runs.push({ className, text: character });
  });
  return runs.map(({ className, text }) => (className ? element("mark", { className }, text) : text));
}

function errorTag(span, output, source) {
  const words = span.start !== null && (span.inSource ? [...source] : codePoints(output)).slice(span.start, span.end).join("");
  return element(
    "span",
    { className: `tag error ${isSlight(span) ? "minor" : "major"}` },
    `${span.severity} ${span.category}`.trim(),
    words && [" “", element("bdi", {}, words), span.inSource ? "” in the source" : "”"],
    span.comment && [": ", element("bdi", {}, span.comment)],
  );
}

function ratingLines(name, place, output) {
  return ratingsOf(name, place).map(({ judge, criterion, score, against, comment, spans }) =>
    element(
      "p",
      { className: spans.length ? "rating with-errors" : "rating" },
      element("bdi", {}, judge),
      `: ${criterion.name} `,
      element("b", {}, against ? `${OUTCOMES[score]} ${against}` : String(score)),
      spans.map((span) => errorTag(span, output, data.segments[place].source)),
      comment && [" ", element("q", {}, element("bdi", {}, comment))],
    ),
  );
}

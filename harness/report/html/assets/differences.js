// Word-level differences between an output and a reference.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`\s*(?:[${UNSPACED}]\p{M}*|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])+|\S)`, "gu");
const MOST_WORD_PAIRS = 4e6;
// With a smaller share of words in common, what is missing is only the reference again.
const LEAST_LIKENESS = 0.4;

// Runs of {kind, text}, where kind is "same", "ins" or "del"; and the share of words in common.
function differences(reference, output) {
  const [wanted, given] = [reference, output].map((text) => text.trimEnd().match(WORD) ?? []);
  if (wanted.length * given.length > MOST_WORD_PAIRS) return { runs: [{ kind: "same", text: output }], likeness: 0 };
  const [wantedKeys, givenKeys] = [wanted, given].map((words) => words.map((word) => word.trim()));

  // common[i][j] is the length of the longest common subsequence of the words from i and from j on.
  const common = Array.from({ length: wanted.length + 1 }, () => new Uint16Array(given.length + 1));
  for (let i = wanted.length - 1; i >= 0; i--) {
    for (let j = given.length - 1; j >= 0; j--) {
      common[i][j] =
        wantedKeys[i] === givenKeys[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }

  const runs = [];
  const add = (kind, text) => (runs.at(-1)?.kind === kind ? (runs.at(-1).text += text) : runs.push({ kind, text }));
  for (let i = 0, j = 0; i < wanted.length || j < given.length; ) {
    if (wantedKeys[i] === givenKeys[j]) {
      add("same", given[j++]);
      i++;
    } else if (j === given.length || (i < wanted.length && common[i + 1][j] >= common[i][j + 1])) {
      add("del", wanted[i++]);
    } else {
      add("ins", given[j++]);
    }
  }
  return { runs, likeness: (2 * common[0][0]) / (wanted.length + given.length || 1) };
}

// The output as nodes, marked against the nearest reference. `marks` is "added" or "both".
function marked(output, references, marks) {
  const { runs, likeness } = references
    .map((reference) => differences(reference, output))
    .reduce((nearest, other) => (other.likeness > nearest.likeness ? other : nearest));
  return runs.flatMap(({ kind, text }) => {
    if (kind === "same") return text;
    if (kind === "del" && (marks !== "both" || likeness < LEAST_LIKENESS)) return [];
    const words = text.trimStart();
    return [text.slice(0, text.length - words.length), element(kind, {}, words)];
  });
}

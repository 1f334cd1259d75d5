// Words, as `split_words` divides them for the report's tables, and the differences between two texts.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}ー`;
const LETTER = String.raw`[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]`;
const CODE = new RegExp(data.code, "y");
const WORD = new RegExp(
  String.raw`\p{Nd}+(?:[.,]\p{Nd}+)*(?!${LETTER})|[${UNSPACED}]\p{M}*|(?:(?![${UNSPACED}])${LETTER})+|[^]`,
  "uy",
);
const MOST_WORD_PAIRS = 4e6;
// With a smaller share of words in common, missing words would bury the output, and so are listed under it.
const LEAST_LIKENESS = 0.4;

// Each is {word, start, end}.
function wordsOf(text) {
  const words = [];
  for (const { 0: piece, index } of text.matchAll(/\P{White_Space}+/gu)) {
    for (let at = 0; at < piece.length; ) {
      CODE.lastIndex = WORD.lastIndex = at;
      const [word] = CODE.exec(piece) ?? WORD.exec(piece);
      words.push({ word, start: index + at, end: index + (at += word.length) });
    }
  }
  return words;
}

// Where the text has these words in a row, each as [start, end].
function occurrences(ngram, text) {
  const words = ngram.length && text.includes(ngram[0].word) ? wordsOf(text) : [];
  return [...words.keys()]
    .filter((first) => ngram.every(({ word }, step) => words[first + step]?.word === word))
    .map((first) => [words[first].start, words[first + ngram.length - 1].end]);
}

// The longest common subsequence, as pairs of a word of each.
function commonWords(wanted, given) {
  // lengths[i][j] is its length for the words from i and from j on.
  const lengths = Array.from({ length: wanted.length + 1 }, () => new Uint16Array(given.length + 1));
  for (let i = wanted.length - 1; i >= 0; i--) {
    for (let j = given.length - 1; j >= 0; j--) {
      lengths[i][j] =
        wanted[i].word === given[j].word ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < wanted.length && j < given.length; ) {
    if (wanted[i].word === given[j].word) pairs.push([wanted[i++], given[j++]]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

// Runs of [kind, text], where kind is "same", "ins" or "del"; and the share of words in common.
function differences(other, output) {
  const [wanted, given] = [other, output].map(wordsOf);
  if (wanted.length * given.length > MOST_WORD_PAIRS) return { runs: [["same", output]], likeness: -1 };
  const pairs = commonWords(wanted, given);
  const ends = [other, output].map(({ length }) => ({ word: "", start: length, end: length }));
  const runs = [];
  let reached = [0, 0];
  for (const [theirs, ours] of [...pairs, ends]) {
    // All that lies between two common words, spaces included, less the spaces that both have at an edge.
    const gaps = `${other.slice(reached[0], theirs.start)}\uffff${output.slice(reached[1], ours.start)}`;
    const [, before, missing, after, added] = gaps.match(/^(\s?)([^]*?)(\s?)\uffff\1([^]*)\3$/);
    runs.push(["same", before], ["del", missing], ["ins", added], ["same", after + ours.word]);
    reached = [theirs.end, ours.end];
  }
  return { runs: runs.filter(([, text]) => text), likeness: (2 * pairs.length) / (wanted.length + given.length || 1) };
}

// The output against the nearest of `others`: its nodes, which that was, and a note on what they do not show.
function compared(output, others, withMissing) {
  const all = others.map((other) => differences(other, output));
  const best = all[others.indexOf(output)] ?? all.reduce((one, next) => (next.likeness > one.likeness ? next : one));
  const isFar = best.likeness < LEAST_LIKENESS;
  const nodes = best.runs.flatMap(([kind, text]) => {
    if (kind === "same") return text;
    if (kind === "del" && (!withMissing || isFar)) return [];
    const [, before, words, after] = text.match(/^( ?)(\S(?:[^]*\S)?)( ?)$/) ?? [text, "", text, ""];
    if (kind === "ins" && words.trim()) return [before, element(kind, {}, words), after];
    const className = text.trim() ? "" : /^ +$/.test(text) ? "space" : "space unusual";
    return element(kind, { className }, text);
  });
  const missing = best.runs.filter(([kind, text]) => kind === "del" && text.trim()).map(([, text]) => text.trim());
  const listed = withMissing && isFar && missing.length > 0;
  const note =
    best.likeness < 0
      ? ["Too long to compare word by word."]
      : listed && ["Missing: ", ...missing.map((text) => element("del", { dir: direction(text) }, text))];
  return { nodes, nearest: all.indexOf(best), note };
}

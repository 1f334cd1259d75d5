// Building elements. Text only ever becomes a text node, so it cannot be taken for markup.
const data = JSON.parse(byId("data").textContent);
const [SOURCE_LANGUAGE, TARGET_LANGUAGE] = data.languages;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

for (const system of data.systems) {
  const bytes = (packed) => Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  system.scores = system.scores.map((packed) => new Float64Array(bytes(packed).buffer));
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// dir="auto" goes by the first letter, which is wrong for an Arabic sentence that starts with "%s" or a name.
function direction(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 4 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

function passage(text, lang, content = text) {
  return element("div", { className: "text", lang, dir: direction(text) }, content);
}

// Mark each [start, end] of a passage's own text, whatever marks it has already.
function highlight(text, ranges, className) {
  const nodes = [];
  for (const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    if (!walker.currentNode.parentNode.closest("del")) nodes.push(walker.currentNode);
  }
  let reached = 0;
  ranges = ranges.toSorted(([a], [b]) => a - b);
  for (let node of nodes) {
    for (const [start, end] of ranges) {
      const [from, to] = [Math.max(start - reached, 0), Math.min(end - reached, node.length)];
      if (from >= to) continue;
      const inside = node.splitText(from);
      node = inside.splitText(to - from);
      node.before(element("mark", { className }, inside));
      reached += to;
    }
    reached += node.length;
  }
  return text;
}

// The value of `blank` is "".
function fillList(list, names, blank, label = (name) => name) {
  if (blank) list.add(new Option(blank, ""));
  for (const name of names) list.add(new Option(label(name), name));
}

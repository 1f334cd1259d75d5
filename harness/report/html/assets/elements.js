// Building elements. Text only ever becomes a text node, so it cannot be taken for markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [SOURCE_LANGUAGE, TARGET_LANGUAGE] = data.languages;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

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

// Each option's value is its place among the names; that of `blank` is "".
function fillList(list, names, blank) {
  if (blank) list.add(new Option(blank, ""));
  names.forEach((name, place) => list.add(new Option(name, place)));
}

// The judge's answers: in the browser's storage as they are given, and in a file to send back.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ids = new Set(data.steps.flatMap((step) => step.items.map((item) => item.id)));
// Each answer has a key of its own, so two tabs of one page never write over each other's work.
const PREFIX = `harness ${data.export} ${data.judge} `;
const answers = new Map();
let reached = 0; // The step in hand. Earlier ones are closed, since the judge has now seen the sources.
let isKept = true;
let isUnsaved = false;

function withStorage(work) {
  try {
    work(localStorage);
  } catch {
    isKept = false;
    byId("no-storage").hidden = false;
    byId("kept").hidden = true;
  }
}

function recall(storage, key) {
  const name = key.slice(PREFIX.length);
  if (!key.startsWith(PREFIX)) return;
  if (name === "step") reached = Math.max(reached, Number(storage.getItem(key)));
  else if (ids.has(name)) answers.set(name, JSON.parse(storage.getItem(key)));
}

function keep(id, answer) {
  answers.set(id, answer);
  isUnsaved = true;
  withStorage((storage) => storage.setItem(PREFIX + id, JSON.stringify(answer)));
}

function reach(step) {
  reached = Math.max(reached, step);
  withStorage((storage) => storage.setItem(`${PREFIX}step`, reached));
}

function saveFile() {
  const saved = { harness: "answers", format: 1, export: data.export, judge: data.judge, step: reached };
  const text = JSON.stringify({ ...saved, answers: Object.fromEntries(answers) }, null, 1);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: data.file }).click();
  isUnsaved = false;
  return `Saved as ${data.file}, with your downloads. That is the file to send back.`;
}

// Of two answers to an item the later stays, so opening an old file loses nothing.
async function openFile(file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  if (saved?.harness !== "answers" || !saved.answers) return `${file.name} is not a file that this page saved.`;
  if (saved.export !== data.export || saved.judge !== data.judge) {
    return `${file.name} belongs to another page, made for ${saved.judge}. Nothing was changed.`;
  }
  const own = Object.entries(saved.answers).filter(([id, answer]) => ids.has(id) && answer?.at);
  for (const [id, answer] of own) if (answer.at >= (answers.get(id)?.at ?? 0)) keep(id, answer);
  if (data.steps[saved.step]) reach(saved.step);
  return `Opened ${file.name}.`;
}

async function recallAll() {
  // If a local file asks for storage before Chromium has noted its loading, it may get one that is silently never kept.
  // So first wait for the browser's answer to a question that shows the judge nothing.
  await navigator.permissions?.query({ name: "notifications" }).catch(() => {});
  withStorage((storage) => Object.keys(storage).forEach((key) => recall(storage, key)));
  reach(0); // A trial write, so that the judge is warned before starting.
}

addEventListener("beforeunload", (event) => {
  if (isUnsaved && !isKept) event.preventDefault();
});

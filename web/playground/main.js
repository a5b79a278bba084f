// Joins the text editor, the studio and Python, and keeps each scenario's edits.

import { createEditor } from "./editor.js";
import { readFiles } from "./files.js";
import { showTheme, startLayout, theme } from "./layout.js";
import { confirmed, cover, notify, problemList, showProgress } from "./messages.js";
import { startPython } from "./python.js";
import { store, stored, watchOtherTabs } from "./storage.js";
import { byId, download, el, setText } from "./studio/dom.js";

const TYPING_MS = 500;
const FIRST = "stealth";
const OWN = "your files";
const NO_STATE = { problems: [], drafts: {}, notes: [], awaiting_start: [] };

// By each scenario's name, its files as they came.
const originals = new Map();
// The open scenario. `sent` has the texts that Python has too, and `writes` counts those that it has been sent.
let project;
let typing;
let studio;
let failed = false;

startLayout();
const editor = createEditor({ changed, left: flush });
const listProblems = problemList(editor.goTo);
const call = startPython({ onProgress: showProgress, onState, onFailure });
const editsKey = (name) => `edits ${name}`;
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function changed() {
  keep();
  clearTimeout(typing);
  typing = setTimeout(flush, TYPING_MS);
}

/** Sends Python what has been typed. */
function flush() {
  clearTimeout(typing);
  for (const [name, text] of Object.entries(editor.texts())) {
    if (text === project.sent[name]) continue;
    call("write", name, project.sent[name], text.toWellFormed());
    project.sent[name] = text;
    project.writes++;
  }
}

/** Stores only a change, so that a tab which just looks never replaces the edits of another. */
function keep() {
  const edits = { files: editor.texts(), drafts: project.drafts };
  const isEdited = !same(edits, { files: originals.get(project.name), drafts: {} });
  byId("reset").disabled = !isEdited;
  if (!same(edits, project.kept)) store(editsKey(project.name), isEdited ? edits : undefined);
  project.kept = edits;
}

function onState(state) {
  if (!project.isOpen) return; // It is about the scenario before.
  const wasRunning = project.state?.running;
  Object.assign(project, { state, drafts: state.drafts });
  // The studio has saved. If there is newer typing, Python joins the two when that reaches it.
  for (const [name, text] of Object.entries(editor.texts())) {
    if (state.writes < project.writes || text !== project.sent[name] || text === state.files[name]) continue;
    editor.replace(name, (project.sent[name] = state.files[name]));
  }
  keep();
  showState(state);
  if (!state.running) hideStudio("Nothing is running", "The scenario starts once its mistakes are mended.");
  else if (!wasRunning) showStudio();
}

function showState({ problems, running, drafts, notes, awaiting_start: awaiting }) {
  editor.mark(problems);
  listProblems(problems);
  notify("dropped", notes.join("\n"));
  byId("restart").classList.toggle("primary", awaiting.length > 0);
  const paused = problems.some(({ code }) => code === "stopped");
  const lines = [
    problems.length && running && !paused && "The last version without mistakes is still in force.",
    awaiting.length && `Restart to apply the changes to ${awaiting.join(", ")}.`,
    Object.keys(drafts).length && "The studio has edits that show here once you save them there.",
  ];
  setText(byId("status"), lines.filter(Boolean).join("\n") || (running ? "Edits apply as you type." : ""));
}

function onFailure(reason) {
  failed = true;
  showState(NO_STATE);
  if (project) hideStudio("Python has stopped", `${reason}\nYou can still edit, download or reset the text.`);
  else cover("The playground could not start", reason);
  byId("reload").hidden = false;
  byId("restart").disabled = byId("open").disabled = true;
}

function hideStudio(...why) {
  studio?.remove();
  studio = undefined;
  cover(...why);
}

/** See studio/host.js. */
function showStudio() {
  studio?.remove();
  const frame = el("iframe", { title: "The studio", src: `studio/index.html#save=${project.state.token}` });
  const connect = ({ opened, received, closed }) => {
    queueMicrotask(opened);
    return { send: (text) => call("answer", text).then((answer) => frame === studio && received(answer)), close: closed };
  };
  studio = Object.assign(frame, { host: { name: project.name, connect, theme: theme(), showTheme } });
  byId("stage").append(frame);
  byId("cover").hidden = true;
}

async function open(name) {
  const { files, drafts } = stored(editsKey(name)) ?? { files: originals.get(name), drafts: {} };
  const opening = { name, drafts, sent: { ...files }, writes: 0, kept: { files, drafts } };
  clearTimeout(typing);
  project = opening;
  byId("picker").replaceChildren(...[...originals.keys()].map((one) => el("option", { selected: one === name }, one)));
  history.replaceState(null, "", `#${encodeURIComponent(name)}`);
  editor.open(files);
  keep();
  showState(NO_STATE);
  notify("tabs", null);
  notify("open", null);
  if (failed) return;
  hideStudio(`Starting ${name}`, "", null);
  const state = await call("open", files, drafts);
  if (project !== opening) return;
  project.isOpen = true;
  editor.show(state.scenario);
  onState(state);
}

async function choose(name) {
  store("latest", name);
  await open(name);
}

async function restart() {
  if (!project?.isOpen) return;
  flush();
  const [restarting, earlier] = [project, studio];
  if ((await call("restart", editor.shown())) && project === restarting && earlier && studio === earlier) showStudio();
}

async function reset() {
  const what = project.name === OWN ? "your files as they were opened" : `the original ${project.name}`;
  if (!(await confirmed(`Go back to ${what}? Your edits, in the text and in the studio, will be lost.`, "Reset"))) return;
  store(editsKey(project.name), undefined);
  await open(project.name);
}

async function openOwn({ target }) {
  const chosen = [...target.files];
  target.value = "";
  if (!chosen.length) return;
  const read = await readFiles(chosen).catch((error) => notify("open", `Nothing was opened. ${error.message}`));
  const question = "These take the place of the files that you opened before. Your edits to those will be lost.";
  if (!read || (stored(editsKey(OWN)) && !(await confirmed(question, "Open")))) return;
  originals.set(OWN, read.files);
  store(editsKey(OWN), undefined);
  store(OWN, read.files);
  await choose(OWN);
  if (read.skipped.length) notify("open", `Left out, as they are not text in UTF-8: ${read.skipped.join(", ")}`);
}

async function downloadShown() {
  flush();
  const name = editor.shown();
  const asTyped = { name: name.split("/").pop(), text: editor.texts()[name] };
  download(!failed && project.isOpen && Object.hasOwn(project.drafts, name) ? await call("download", name) : asTyped);
}

byId("picker").onchange = ({ target }) => choose(target.value);
byId("restart").onclick = restart;
byId("reset").onclick = reset;
byId("download").onclick = downloadShown;
byId("reload").onclick = () => location.reload();
for (const what of ["files", "folder"]) {
  byId(`${what}-input`).onchange = openOwn;
  byId(`open-${what}`).onclick = () => {
    byId("open-menu").hidePopover();
    byId(`${what}-input`).click();
  };
}
addEventListener("keydown", (event) => {
  const action = (event.ctrlKey || event.metaKey) && { Enter: restart, s: flush }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
watchOtherTabs((key) => {
  if (key !== editsKey(project?.name)) return;
  notify("tabs", "Another tab has edited this scenario. Reload to get its version, or else your next edit replaces it.");
});

const starter = await fetch(new URL("starter.yaml", import.meta.url));
if (!starter.ok) throw new Error(`starter.yaml could not be loaded: the server answered ${starter.status}.`);
const texts = { starter: await starter.text(), ...(await call("load")) };
for (const [name, text] of Object.entries(texts)) originals.set(name, { [`${name}.yaml`]: text });
if (stored(OWN)) originals.set(OWN, stored(OWN));
byId("picker").disabled = byId("tools").disabled = false;

const linked = () => [...originals.keys()].find((name) => location.hash === `#${encodeURIComponent(name)}`);
addEventListener("hashchange", () => linked() && choose(linked()));
document.onvisibilitychange = () => call("hide", document.hidden);
await open([linked(), stored("latest"), FIRST].find((name) => originals.has(name)));

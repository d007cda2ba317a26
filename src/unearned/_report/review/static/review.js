// What the page does. The server has made all text printable, and has cut the output at the ends of the quotes.
import { $, drawCard, drawQueue } from "./draw.js";

const POLL_MS = 3000;

let queue = null;
let card = null;
let busy = false;
const made = []; // This page's decisions, latest last.

function takeToken() {
  if (location.hash) sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, "", "/");
}

async function call(path, body) {
  const request = { headers: { Authorization: `Bearer ${sessionStorage.token}` } };
  if (body) Object.assign(request, { method: "POST", body: JSON.stringify(body) });
  const response = await fetch(`/api/${path}`, request).catch(() => {
    throw new Error("The server does not answer. Start `unearned review` again, and open its new address.");
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { isConflict: response.status === 409 });
  return reply;
}

function say(text, isError = false) {
  Object.assign($("status"), { textContent: text, className: isError ? "error" : "" });
}

// One action at a time, so that a key never decides an item that has not been shown.
async function act(action) {
  if (busy) return;
  busy = true;
  try {
    await action();
  } catch (error) {
    if (error.isConflict) await show(() => card?.heading.id).catch(() => {});
    say(error.message, true);
  } finally {
    $("undo").disabled = !made.length;
    busy = false;
  }
}

// `pick` chooses from the open items' ids, as they are now.
async function show(pick, query = "") {
  queue = await call("queue");
  const id = pick(queue.open.map((item) => item.id));
  card = id ? await call(`items/${id}${query}`) : null;
  drawQueue(queue, id, (picked) => act(() => show(() => picked)));
  drawCard(card, (choice) => act(() => decide(choice)));
}

const place = () => queue?.open.findIndex((item) => item.id === card?.heading.id) ?? -1;

async function decide(choice) {
  const { id, subject } = card.heading;
  const skipped = queue.open.slice(0, Math.max(place(), 0)).map((item) => item.id);
  const { decision, outcome } = await call(`items/${id}/decide`, { choice });
  made.push({ id, decision });
  await show((ids) => ids.find((other) => !skipped.includes(other)) ?? ids[0]);
  say(`Item ${id}: ${choice.replace("-", " ")}${outcome && ` · ${subject}: ${outcome}`}`);
}

async function undo({ id, decision }) {
  const forget = () => made.splice(0, Infinity, ...made.filter((each) => each.decision !== decision));
  const { warning } = await call(`items/${id}/undo`, { decision }).catch((error) => {
    if (error.isConflict) forget();
    throw error;
  });
  forget();
  await show(() => id);
  say(`Item ${id}: undone${warning && `, but ${warning}`}`);
}

async function saveFixture() {
  const id = card?.decision ? card.heading.id : made.at(-1)?.id;
  if (!id) return say("Decide an item first. Then it can become a fixture.");
  const { message } = await call(`items/${id}/fixture`, {});
  await show(() => card?.heading.id);
  say(`Item ${id}: ${message}`);
}

function move(step) {
  const from = place();
  return show((ids) => ids.at(from < 0 ? 0 : (from + step) % ids.length));
}

const on = (id, action) => $(id).addEventListener("click", () => act(action));
on("next", () => move(1));
on("previous", () => move(-1));
on("undo", () => undo(made.at(-1)));
on("reopen", () => undo({ id: card.heading.id, decision: card.decision }));
on("fixture", saveFixture);
on("full", () => show(() => card.heading.id, "?full"));
$("help-open").addEventListener("click", () => $("help").showModal());
$("help-close").addEventListener("click", () => $("help").close());

const KEYS = {
  1: () => card && $("choices").children[0].click(),
  2: () => card && $("choices").children[1].click(),
  j: () => $("next").click(),
  k: () => $("previous").click(),
  u: () => $("undo").click(),
  f: () => act(saveFixture),
  "?": () => $("help-open").click(),
};
addEventListener("keydown", (event) => {
  const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (isPlain && $("use-keys").checked && !$("help").open) KEYS[event.key.toLowerCase()]?.();
});

function start() {
  takeToken();
  say("");
  act(() => show((ids) => ids[0]));
}
addEventListener("hashchange", start);
// Only an empty page looks for more. An item that is being read stays where it is.
setInterval(() => {
  const look = async () => (await call("queue")).open.length && !card && act(() => show((ids) => ids[0]));
  if (queue && !card && !document.hidden) look().catch((error) => say(error.message, true));
}, POLL_MS);
start();

import { refreshEvents } from "./activity.js";
import { ApiError, forgetToken, get, keepToken, lacksToken } from "./api.js";
import { byId, searchHash } from "./dom.js";
import { refreshPools, wirePoolControls } from "./pools.js";
import { record } from "./rates.js";
import { showSearch } from "./search.js";
import { showDrops, showLostContact, showServer, showState, showTiles } from "./state.js";

const intervalMs = 2000;
// However large the pools are, their maps keep the server busy for a twentieth of the time at most.
const restPerWork = 19;

const main = document.querySelector("main");
const searchBox = byId("search").elements.text;
let meanings = null;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const searchedText = () => new URLSearchParams(location.hash.slice(1)).get("q")?.trim() ?? "";

function showLogin(isShown, cause = "") {
  byId("login").hidden = !isShown;
  main.hidden = byId("search").hidden = isShown;
  byId("login-error").textContent = cause;
  if (isShown) byId("login").elements.token.focus();
}

function fail(error) {
  if (!(error instanceof ApiError)) return reportError(error);
  if (error.status !== 401) return showLostContact(error);
  forgetToken();
  showLogin(true, "The server did not accept that token.");
}

async function refreshStatus() {
  const status = await get("status");
  meanings ??= (await get("reasons")).reasons;
  record(status);
  showState(status);
  showTiles(status);
  showDrops(status, meanings);
  showServer(status);
  if (!searchedText()) await refreshEvents(status.store.head);
}

async function repeat(refresh, restAfter) {
  for (;;) {
    await sleep(intervalMs);
    if (document.hidden || main.hidden) continue;
    const began = performance.now();
    if (await refresh().then(() => true, fail)) await sleep(restAfter(performance.now() - began));
  }
}

async function followLocation() {
  if (main.hidden) return;
  const text = searchedText();
  searchBox.value = text;
  byId("overview").hidden = text !== "";
  byId("result").hidden = text === "";
  window.scrollTo(0, 0);
  await (text ? showSearch(text) : refreshPools());
}

function enter() {
  showLogin(false);
  return refreshStatus().then(followLocation).catch(fail);
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(event.target.elements.token.value.trim());
  event.target.reset();
  enter();
});

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = searchBox.value.trim();
  if (text === searchedText()) followLocation().catch(fail);
  else location.hash = searchHash(text);
});

window.addEventListener("hashchange", () => followLocation().catch(fail));
wirePoolControls(fail);

if (await lacksToken()) showLogin(true);
else enter();
repeat(refreshStatus, () => 0);
repeat(
  async () => searchedText() || refreshPools(),
  (workMs) => Math.max(0, restPerWork * workMs - intervalMs)
);

import { refreshEvents } from "./activity.js";
import { ApiError, forgetToken, get, hasToken, keepToken, lacksToken } from "./api.js";
import { refreshChanges } from "./changes.js";
import { wireDecision } from "./decision.js";
import { byId, searchHash } from "./dom.js";
import { refreshPools, wirePoolControls } from "./pools.js";
import { record } from "./rates.js";
import { refreshRefused } from "./refused.js";
import { beginSearch, refreshSearch } from "./search.js";
import {
  clearState, showDrops, showLostContact, showServer, showState, showTiles
} from "./state.js";

const intervalMs = 2000;
// However large the fleet is, what is shown keeps the server busy a twentieth of the time at most.
const restPerWork = 19;

const main = document.querySelector("main");
const searchBox = byId("search").elements.text;
let meanings = null;
let configVersion = null;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const inLocation = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
const isOverview = () => byId("result").hidden;

function showLogin(isShown, cause = "") {
  byId("login").hidden = !isShown;
  main.hidden = byId("search").hidden = isShown;
  byId("login-error").textContent = cause;
  if (!isShown) return;
  clearState();
  byId("login").elements.token.focus();
}

function fail(error) {
  if (!(error instanceof ApiError)) return reportError(error);
  if (main.hidden) return;
  if (error.status !== 401) return showLostContact(error);
  showLogin(true, hasToken() ? "The server did not accept that token." : "");
  forgetToken();
}

async function refreshStatus() {
  const status = await get("status");
  meanings ??= (await get("reasons")).reasons;
  configVersion = status["config-version"];
  record(status);
  showState(status);
  showTiles(status);
  showDrops(status, meanings);
  showServer(status);
  if (isOverview()) await refreshEvents(status.store.head);
}

function refreshView() {
  return isOverview() ? Promise.all([refreshPools(), refreshRefused(), refreshChanges()])
                      : refreshSearch(configVersion);
}

async function repeat(refresh, restAfter) {
  for (;;) {
    await sleep(intervalMs);
    if (document.hidden || main.hidden) continue;
    const began = performance.now();
    if (await refresh().then(() => true, fail)) await sleep(restAfter(performance.now() - began));
  }
}

// It asks the server nothing, so the next refresh finds the right view even if this one fails.
function followLocation() {
  const host = inLocation("host");
  const text = host || inLocation("q").trim();
  searchBox.value = text;
  byId("overview").hidden = text !== "";
  byId("result").hidden = text === "";
  window.scrollTo(0, 0);
  beginSearch(text, host && { host });
}

function navigate() {
  followLocation();
  if (!main.hidden) refreshView().catch(fail);
}

function enter() {
  showLogin(false);
  followLocation();
  refreshStatus().then(refreshView).catch(fail);
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(event.target.elements.token.value.trim());
  event.target.reset();
  enter();
});

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const hash = searchHash(searchBox.value.trim());
  if (hash === location.hash) navigate();
  else location.hash = hash;
});

window.addEventListener("hashchange", navigate);
wirePoolControls(fail);
wireDecision(fail);

if (await lacksToken()) showLogin(true);
else enter();
repeat(refreshStatus, () => 0);
repeat(refreshView, (workMs) => Math.max(0, restPerWork * workMs - intervalMs));

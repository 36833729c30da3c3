// Decisions on their way to the service. They wait in the browser's storage until it has them,
// so neither a restart of the service nor a closed tab loses one.

import { call, session, storage } from "./api.js";

const PREFIX = `gensim_labels outbox ${location.pathname} `;
const RETRY_MS = 2000;
const REFUSED_FOR_GOOD = [400, 404, 413];

let lastTime = 0;
let sending = Promise.resolve();
let retryTimer;

/** Decisions for a project that is not served now wait until it is again. */
function waitingKeys() {
  const served = session.projects.map(({ id }) => `${PREFIX}${encodeURIComponent(id)} `);
  return Object.keys(storage)
    .filter((key) => served.some((start) => key.startsWith(start)))
    .sort();
}

/** Listeners get "saved" with the service's answer, and "unsaved" or "refused" with an error. */
export const outbox = new EventTarget();
const tell = (type, detail) => outbox.dispatchEvent(new CustomEvent(type, { detail }));

export function post(source, route, json) {
  lastTime = Math.max(lastTime + 1, Date.now());
  const key = `${PREFIX}${encodeURIComponent(source.summary.id)} ${lastTime} ${Math.random()}`;
  storage[key] = JSON.stringify({ path: `${source.path}/${route}`, json });
  flushSoon();
}

/** Send all that waits, in order. The promise fails if some of it still waits afterwards. */
export function flush() {
  sending = sending.catch(() => {}).then(sendWaiting);
  return sending;
}

export function flushSoon() {
  flush().catch(() => {}); // the listeners have been told
}

async function sendWaiting() {
  clearTimeout(retryTimer);
  while (waitingKeys().length) {
    const [key] = waitingKeys();
    const { path, json } = JSON.parse(storage[key]);
    try {
      const answer = await call(path, { json });
      delete storage[key];
      tell("saved", { answer, left: waitingKeys().length });
    } catch (error) {
      if (!REFUSED_FOR_GOOD.includes(error.status) || error.title === "Project not found") {
        if (error.status !== 403) retryTimer = setTimeout(flushSoon, RETRY_MS);
        tell("unsaved", { error });
        throw error;
      }
      delete storage[key];
      tell("refused", { error });
    }
  }
}

addEventListener("beforeunload", (event) => waitingKeys().length && event.preventDefault());

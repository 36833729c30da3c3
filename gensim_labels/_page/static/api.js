// Calls to the service. The token travels in a header, which no other site can make a browser send.

const TOKEN_KEY = `gensim_labels token ${location.pathname}`;

/** The browser's storage, or a stand-in for this visit where the user has switched that off. */
export const storage = (() => {
  try {
    return localStorage ?? {};
  } catch {
    return {};
  }
})();

/** What the service said of itself and of this caller. */
export const session = {
  projects: [],
  has_token: false,
  unlocked: false,
  max_bytes: 0,
  max_batch_bytes: 0,
};

export async function refreshSession() {
  Object.assign(session, await call("page/session"));
  dispatchEvent(new Event("sessionchange"));
}

export function setToken(token) {
  if (token) storage[TOKEN_KEY] = token.trim();
  else delete storage[TOKEN_KEY];
}

export class ServiceError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(message, status, title) {
    super(message);
    this.status = status;
    this.title = title;
  }
}

/** Return the service's response, or throw what a person should read. */
async function send(path, { query = {}, json, files, method } = {}) {
  const headers = {};
  // A header's characters are bytes.
  if (storage[TOKEN_KEY])
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(storage[TOKEN_KEY]))}`;
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (files) {
    body = new FormData();
    for (const file of files) body.append("file", file);
  }
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  let response;
  try {
    response = await fetch(`${path}?${parameters}`, {
      method: method ?? (body ? "POST" : "GET"),
      headers,
      body,
    });
  } catch {
    throw new ServiceError("The service does not answer. Is it still running?", 0);
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (response.status === 403 && session.unlocked && path !== "page/session")
    await refreshSession();
  throw new ServiceError(
    problem.detail ?? `The service answered with status ${response.status}.`,
    response.status,
    problem.title,
  );
}

export async function call(path, options) {
  return (await send(path, options)).json();
}

export function checkSize(files, limit) {
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
    throw new Error(
      `That is too large. The service takes up to ${(limit / 1e6).toLocaleString("en")} MB here.`,
    );
  }
}

/** One project, with names in one language. */
export class ProjectSource {
  constructor(project, language) {
    this.summary = project;
    this.language = language;
    this.path = `page/projects/${encodeURIComponent(project.id)}`;
  }

  send(route, { query, ...options } = {}) {
    return send(`${this.path}/${route}`, {
      query: { language: this.language, ...query },
      ...options,
    });
  }

  async call(route, options) {
    return (await this.send(route, options)).json();
  }

  search(typed) {
    return this.call("search", { query: { typed } });
  }

  children(label, start) {
    return this.call("children", { query: { label, start } });
  }

  card(label) {
    return this.call("card", { query: { label } });
  }

  nearest(labels, negative) {
    return this.call("nearest", { json: { labels, negative } });
  }

  dots() {
    return this.call("dots");
  }

  places(labels) {
    return this.call("places", { json: { labels } });
  }

  /** Return the best subjects for a document with their evidence, or else those with these ids. */
  subjects({ title, text }, labels = []) {
    return this.call("tag", { json: { title, text, labels } });
  }
}

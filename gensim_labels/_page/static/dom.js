// Building elements. A string always becomes a text node, and is never parsed as markup.

/** `el("button.primary", {onclick}, "Save")`. Attributes and children may be null or false. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, parts);
}

/** Replace an element's children. */
export function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  node.replaceChildren(fragment);
  return node;
}

const ICONS = {
  yes: "M3 8.5l3.2 3.2L13 4.8",
  no: "M4 4l8 8M12 4l-8 8",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  whole: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  return el(
    `button.icon.${name}`,
    { type: "button", "aria-label": label, title: label, onclick },
    icon(name),
  );
}

/** A button that shows that it is busy, and why it failed, in `messages`. */
export function actionButton(selector, text, messages, action) {
  const button = el(selector, { type: "button", onclick: run }, text);
  async function run() {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true"; // not disabled, which would take the focus away
    fill(messages);
    try {
      await action();
    } catch (error) {
      fill(messages, failure(error));
    } finally {
      button.ariaBusy = null;
    }
  }
  return button;
}

export function choice(label, options, value, onchange) {
  const items = options.map(([key, text]) =>
    el("option", { value: key, selected: key === value }, text),
  );
  return el(
    "select",
    { "aria-label": label, onchange: (event) => onchange?.(event.target.value) },
    items,
  );
}

export function languageChoice(codes, value, onchange) {
  const nameOf = (code) => {
    try {
      return new Intl.DisplayNames("en", { type: "language" }).of(code);
    } catch {
      return code; // a vocabulary may use any tag
    }
  };
  const options = codes.map((code) => [code, nameOf(code)]);
  return codes.length > 1 && choice("Language of the names", options, value, onchange);
}

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const unheard = (text) => el("span", { "aria-hidden": "true" }, text);
export const unseen = (text) => el("span.unseen", text);
export const notation = (label) => label.notation && el("span.notation", label.notation);

export function waiting(text) {
  return el("p.state.waiting", { role: "status" }, text);
}

export function empty(heading, ...text) {
  return el("div.state", el("h2", heading), el("p", text));
}

export function failure(error, retry) {
  const again = retry && el("button", { type: "button", onclick: retry }, "Try again");
  return el("div.notice.failure", { role: "alert" }, el("span", error.message), again);
}

export function notice(...text) {
  return el("div.notice", { role: "status" }, el("span", text));
}

const announcer = el("div.unseen", { "aria-live": "polite" });
document.body.append(announcer);

/** Tell a screen reader of something that is otherwise only seen. */
export function announce(text) {
  fill(announcer, el("p", text));
}

/** Return a function that awaits a promise, and never settles if it has been called again since. */
export function onlyLatest() {
  let latest;
  return (promise) => {
    latest = promise;
    return new Promise((resolve, reject) => {
      promise.then(
        (value) => latest === promise && resolve(value),
        (error) => latest === promise && reject(error),
      );
    });
  };
}

/** Scroll only `box`. `scrollIntoView` would also move the page, or the notebook around it. */
export function scrollWithin(box, node) {
  const [outer, inner] = [box.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

let lastId = 0;
export const newId = () => `id-${++lastId}`;

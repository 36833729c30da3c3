// What the page shows is kept after the "#" of its address, so that a link can be sent.

import { el } from "./dom.js";

// In a notebook the page has no address of its own.
const hasAddress = location.protocol !== "about:";
const addressListeners = [];
const lastPlaces = new Map(); // by view and project
let fragment = location.hash;

export function place() {
  return Object.fromEntries(new URLSearchParams(fragment.slice(1)));
}

export function lastPlace(project, view) {
  return lastPlaces.get(`${view} ${project}`);
}

function fragmentOf(target) {
  return `#${new URLSearchParams(Object.entries(target).filter(([, value]) => value))}`;
}

/** Change the address without showing anything anew. */
export function rewrite(target) {
  fragment = fragmentOf(target);
  lastPlaces.set(`${target.view} ${target.project}`, target);
  if (hasAddress) history.replaceState(null, "", fragment);
}

export function go(target) {
  const isNew = fragmentOf(target) !== fragment;
  fragment = fragmentOf(target);
  if (hasAddress && isNew) history.pushState(null, "", fragment);
  for (const listener of addressListeners) listener();
}

export function onMove(listener) {
  addressListeners.push(listener);
}

/** `target` is a function, since the place that a link changes may have moved by the click. */
export function link(selector, target, ...children) {
  function onclick(event) {
    if (hasAddress && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    go(target());
  }
  return el(selector, { href: fragmentOf(target()), onclick }, children);
}

export function labelLink(label) {
  const target = () => {
    const { project, lang, a, b, c } = place();
    return { project, view: project && "explore", lang, label: label.id, a, b, c };
  };
  return link("a", target, el("bdi", label.name));
}

addEventListener("hashchange", () => {
  fragment = location.hash;
  for (const listener of addressListeners) listener();
});

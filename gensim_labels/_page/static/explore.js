// The Explore view. Its `source` is the service (api.js) or the file's own data (embedded.js).

import { go, labelLink, place } from "./address.js";
import {
  announce,
  counted,
  el,
  empty,
  failure,
  fill,
  notation,
  number,
  onlyLatest,
  unheard,
  unseen,
  waiting,
} from "./dom.js";
import { LabelMap } from "./map.js";
import { LabelSearch } from "./search.js";
import { LabelTree } from "./tree.js";

const SYNONYMS_SHOWN = 8;
const ANSWERS_SHOWN = 5;

export class ExploreView {
  #latestCard = onlyLatest();
  #shownLabel = null;

  constructor(source) {
    this.source = source;
    const open = (label) => go({ ...place(), label: label.id });
    const search = new LabelSearch({
      label: "Search the vocabulary",
      search: (text) => source.search(text),
      onpick: open,
    });
    this.tree = new LabelTree(source, (label) => {
      open(label);
      // On a phone the card lies far above the tree.
      if (!label.below && this.card.getBoundingClientRect().bottom < 0) scrollTo(0, 0);
    });
    this.map = new LabelMap(source, open);
    this.analogy = new Analogy(source);
    this.card = el("div.card", { tabindex: -1 });
    const caption = el(
      "div.caption",
      { "aria-hidden": "true" },
      el("span", "Label (labels below)"),
      el("span", "Documents"),
    );
    this.element = el(
      "div.explore",
      el("div.finder", { role: "search" }, search.element),
      el("section.panel.hierarchy", { "aria-label": "Hierarchy" }, caption, this.tree.element),
      this.map.element,
      el(
        "div.side",
        el("section.panel.about", { "aria-label": "Label" }, this.card),
        this.analogy.element,
      ),
    );
  }

  show() {
    const { label, a, b, c } = place();
    this.analogy.show([a, b, c]);
    if (label !== this.#shownLabel) this.#showLabel(label);
  }

  async #showLabel(key) {
    this.#shownLabel = key;
    const hadFocus = this.card.contains(document.activeElement);
    this.card.ariaBusy = "true";
    if (!this.card.firstChild) fill(this.card, waiting("Loading…"));
    try {
      const label = await this.#latestCard(key ? this.source.card(key) : Promise.resolve(null));
      fill(this.card, label ? labelCard(label) : welcome(this.source.summary));
      this.map.select(label, label?.nearest);
      if (label) this.tree.reveal(label, label.paths[0]);
      if (label) announce(label.name);
    } catch (error) {
      fill(
        this.card,
        failure(error, () => this.#showLabel(key)),
      );
      this.map.select(null);
    }
    this.card.ariaBusy = null;
    this.card.parentNode.scrollTop = 0;
    if (hadFocus) this.card.focus(); // the link that had it is gone
  }
}

function welcome({ labels, used }) {
  const use = used ? `${number(used)} of them were used in training. ` : "";
  return empty(
    counted(labels, "label"),
    `${use}Search for one, open the hierarchy, or click on the map.`,
  );
}

function labelCard(label) {
  const section = (heading, ...content) => [el("h3", heading), content];
  const otherNames = [...new Set([...label.names, ...label.synonyms])].filter(
    (name) => name !== label.name,
  );
  const facts = [
    counted(label.count, "document"),
    label.below > 0 && `${counted(label.below, "label")} below`,
  ];
  const paths = label.paths.filter((path) => path.length);
  const pathItem = (path) =>
    el(
      "li",
      path.map((above, at) => [at > 0 && unheard(" › "), labelLink(above)]),
    );
  return [
    el("h2", { dir: "auto" }, label.name),
    el("p.muted", facts.filter(Boolean).join(" · ")),
    el(
      "p.codes",
      label.notations.map((code) => [notation({ notation: code }), " "]),
      label.id !== label.name && el("span.id", label.id),
    ),
    label.description && el("p.description", { dir: "auto" }, label.description),
    otherNames.length > 0 && section("Also called", synonymList(otherNames)),
    paths.length > 0 && section("Broader", el("ul.paths", paths.map(pathItem))),
    section("Nearest labels", rankedLabels(label.nearest)),
  ];
}

function synonymList(names) {
  const rest = names.slice(SYNONYMS_SHOWN);
  return [
    el("p", { dir: "auto" }, names.slice(0, SYNONYMS_SHOWN).join("; ")),
    rest.length > 0 &&
      el(
        "details",
        el("summary", `${rest.length} more`),
        el("p", { dir: "auto" }, rest.join("; ")),
      ),
  ];
}

function rankedLabels(labels) {
  if (!labels.length) return el("p.muted", "The model has not learned enough to tell.");
  const item = (label) =>
    el(
      "li",
      labelLink(label),
      el("span.count", { title: "Cosine" }, unseen("cosine "), label.score.toFixed(2)),
    );
  return el("ol.ranked", labels.map(item));
}

/** "A is to B as C is to what?" */
class Analogy {
  #latest = onlyLatest();
  #shown = null;

  constructor(source) {
    this.source = source;
    this.boxes = ["a", "b", "c"].map((key, at) => {
      const onpick = (label) => {
        this.boxes[at].input.value = label.name;
        go({ ...place(), [key]: label.id });
        this.boxes[at + 1]?.input.focus();
      };
      const label = `Label ${key.toUpperCase()}`;
      return new LabelSearch({ label, search: (text) => source.search(text), onpick });
    });
    const [a, b, c] = this.boxes.map((box) => box.element);
    this.answer = el("div", { "aria-live": "polite" });
    const question = el(
      "div.question",
      a,
      el("span", "is to"),
      b,
      el("span", "as"),
      c,
      el("span", "is to…"),
    );
    this.element = el(
      "details.panel.analogy",
      el("summary", "A is to B as C is to what?"),
      question,
      this.answer,
    );
  }

  async show(keys) {
    if (JSON.stringify(keys) === this.#shown) return;
    this.#shown = JSON.stringify(keys);
    const [a, b, c] = keys;
    if (a || b || c) this.element.open = true;
    const labels = Promise.all(keys.map((key) => key && this.source.card(key)));
    try {
      const [named, found] = await this.#latest(
        Promise.all([labels, a && b && c && this.source.nearest([b, c], [a])]),
      );
      this.boxes.forEach(({ input }, at) => {
        if (input !== document.activeElement) input.value = named[at]?.name ?? "";
      });
      fill(this.answer, found && rankedLabels(found.slice(0, ANSWERS_SHOWN)));
    } catch (error) {
      this.#shown = null;
      fill(
        this.answer,
        failure(error, () => this.show(keys)),
      );
    }
  }
}

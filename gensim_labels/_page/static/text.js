// A document's text, with the evidence for one subject marked in it.

import { labelLink } from "./address.js";
import { counted, el, fill, iconButton, scrollWithin } from "./dom.js";

export class MarkedText {
  #pieces = new Map(); // by a subject's id: {node, kind, start, isFirst} for each piece of its spans
  #marked = [];
  #stops = []; // the first piece of each span of the subject that is pointed at
  #stop = 0;

  constructor() {
    this.body = el("div.text", { tabindex: 0, role: "region", "aria-label": "Text", dir: "auto" });
    this.reasons = el("div.reasons");
    this.element = el("div.marked-text", this.body, this.reasons);
  }

  /** Cut the text wherever any span begins or ends, so that pointing only changes classes. */
  show({ title, text }, subjects) {
    const whole = title && text ? `${title}\n${text}` : title || text;
    // The service counts characters, and a string counts an emoji as two.
    const characters = /[\ud800-\udfff]/.test(whole) ? Array.from(whole) : null;
    const slice = (start, end) =>
      characters ? characters.slice(start, end).join("") : whole.slice(start, end);
    const spans = subjects.flatMap(({ id, mentions = [], passages = [] }) => [
      ...mentions.map(({ start, end, negated }) => ({
        id,
        start,
        end,
        kind: negated ? "negated" : "mention",
      })),
      ...passages.map(({ start, end }) => ({ id, start, end, kind: "passage" })),
    ]);
    const titleEnd = Array.from(title).length;
    const bodyStart = title && text ? titleEnd + 1 : titleEnd;
    const edges = [
      0,
      titleEnd,
      bodyStart,
      (characters ?? whole).length,
      ...spans.flatMap(({ start, end }) => [start, end]),
    ];
    const cuts = [...new Set(edges)].sort((a, b) => a - b);
    const [heading, rest] = [el("h2"), el("p")];
    this.#pieces = new Map(subjects.map(({ id }) => [id, []]));
    cuts.slice(0, -1).forEach((start, at) => {
      if (start >= titleEnd && start < bodyStart) return;
      const covering = spans.filter((span) => span.start <= start && start < span.end);
      const piece = slice(start, cuts[at + 1]);
      const isMention = covering.some(({ kind }) => kind !== "passage");
      const node = covering.length ? el(isMention ? "mark" : "span", piece) : piece;
      for (const { id, kind, start: first } of covering)
        this.#pieces.get(id).push({ node, kind, start, isFirst: first === start });
      (start < titleEnd ? heading : rest).append(node);
    });
    fill(this.body, title && heading, rest, !whole && el("p.muted", "This document has no text."));
    this.body.scrollTop = 0;
    this.point(null);
  }

  point(subject) {
    for (const { node, kind } of this.#marked) node.classList.remove(kind);
    this.#marked = this.#pieces.get(subject?.id) ?? [];
    for (const { node, kind } of this.#marked) node.classList.add(kind);
    const firsts = this.#marked.filter(({ isFirst }) => isFirst);
    this.#stops = firsts.map(({ node }) => node);
    const bestPassage = firsts.findIndex(({ start }) => start === subject.passages?.[0]?.start);
    this.#stop = Math.max(bestPassage, 0);
    fill(
      this.reasons,
      subject
        ? this.#reasons(subject)
        : el("p.muted", "Point at a subject to see why it was suggested."),
    );
    this.step(0);
  }

  /** Scroll to the next mark, or with -1 to the one before. */
  step(by) {
    this.body.querySelector(".current")?.classList.remove("current");
    if (!this.#stops.length) return;
    this.#stop = (this.#stop + by + this.#stops.length) % this.#stops.length;
    if (by) this.#stops[this.#stop].classList.add("current");
    scrollWithin(this.body, this.#stops[this.#stop]);
  }

  #reasons(subject) {
    const steps = [
      iconButton("left", "Previous mark", () => this.step(-1)),
      iconButton("right", "Next mark", () => this.step(1)),
    ];
    return [
      el("p", el("strong", labelLink(subject)), " ", reasonsInWords(subject)),
      this.#stops.length > 1 && el("div.steps", steps),
    ];
  }
}

export function reasonsInWords({
  mention_count,
  negated_count,
  passages,
  words,
  neighbors,
  count,
}) {
  const negated = negated_count ? ` (${negated_count} negated)` : "";
  const sentences = [
    mention_count === 0 && "The text does not name it.",
    mention_count > 0 &&
      `The text names it ${mention_count === 1 ? "once" : counted(mention_count, "time")}${negated}.`,
    passages?.length && `It scores best in ${counted(passages.length, "shaded passage")}.`,
    words?.length && `Words that point to it: ${words.join(", ")}.`,
    count
      ? `The model learned it from ${counted(count, "document")}${neighbors?.length ? `, such as ${neighbors.slice(0, 2).join(" and ")}` : ""}.`
      : "No training document had it.",
  ];
  return sentences.filter(Boolean).join(" ");
}

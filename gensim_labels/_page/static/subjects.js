// A document's subjects, which a person accepts, rejects and adds to. Tag and Review both show it.

import { announce, el, empty, failure, fill, iconButton, newId, notation, unseen } from "./dom.js";
import { LabelSearch } from "./search.js";
import { reasonsInWords } from "./text.js";

const KEYS = [
  ["↑ ↓", "move"],
  ["Y", "accept"],
  ["N", "reject"],
  ["U", "undo"],
  ["R", "reject the rest"],
  ["A", "add"],
  ["M", "next mark"],
];

export class SubjectList {
  /** What is shown: {title, text, subjects, existing (ids), verdicts (a Map from id to boolean)}. */
  work = null;
  #active = 0; // the row that keys act on
  #pointed = 0; // the row whose evidence is marked
  #rows = [];

  /** `onchange` gets the verdicts that have changed, by id, with null for one that was undone. */
  constructor({ source, text, onchange, keys = [] }) {
    Object.assign(this, { source, text, onchange });
    this.list = el("ul.subjects", { tabindex: -1, "aria-label": "Subjects" });
    this.messages = el("div");
    this.search = new LabelSearch({
      label: "Add a subject",
      placeholder: "Add a subject…",
      search: (typed) => this.source.search(typed),
      onpick: (label) => this.#add(label),
    });
    this.search.element.addEventListener(
      "keydown",
      (event) => event.key === "Escape" && this.focus(),
    );
    const hints = [...KEYS, ...keys].map(([key, meaning]) =>
      el("li", el("kbd", key), ` ${meaning}`),
    );
    this.keys = el("ul.keys", { "aria-label": "Keys" }, hints);
    this.element = el("div.subject-list", this.search.element, this.messages, this.list);
  }

  show(work) {
    this.work = work;
    fill(this.messages);
    const firstOpen = work.subjects.findIndex((subject) => this.#isOpen(subject));
    this.#draw(Math.max(firstOpen, 0));
  }

  focus() {
    (this.#rows[this.#active] ?? this.list).focus();
  }

  /** Handle a key that was pressed anywhere in the view, or one of the view's own `actions`. */
  pressed(event, actions = {}) {
    const isTyping = event.target.matches("input, textarea, select");
    const isOwnKey = event.key === "Enter" && event.target.matches("button, a, summary");
    const isScrolling = event.key.startsWith("Arrow") && event.target === this.text.body;
    if (isTyping || isOwnKey || isScrolling || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const action = {
      arrowdown: () => this.#move(1),
      arrowup: () => this.#move(-1),
      j: () => this.#move(1),
      k: () => this.#move(-1),
      y: () => this.#decideAndMove(true),
      n: () => this.#decideAndMove(false),
      u: () => this.#undo(),
      r: () => this.rejectRest(),
      a: () => this.search.input.focus(),
      m: () => this.text.step(event.shiftKey ? -1 : 1),
      ...actions,
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  rejectRest() {
    this.#decide(
      this.work.subjects.filter((subject) => this.#isOpen(subject)),
      false,
    );
    announce("The other subjects are rejected.");
  }

  #isOpen({ id }) {
    return !this.work.verdicts.has(id) && !this.work.existing.includes(id);
  }

  #move(by) {
    this.#activate(Math.min(Math.max(this.#active + by, 0), this.#rows.length - 1));
    this.focus();
  }

  #decideAndMove(verdict) {
    const subject = this.work.subjects[this.#active];
    if (!subject) return;
    if (this.#decide([subject], verdict))
      announce(`${subject.name} ${verdict ? "accepted" : "rejected"}`);
    this.#move(1);
  }

  /** A decision moves on to the next row, so on an open row this undoes the one above. */
  #undo() {
    const { subjects } = this.work;
    if (!subjects.length) return;
    if (this.#isOpen(subjects[this.#active])) this.#move(-1);
    if (this.#decide([subjects[this.#active]], null))
      announce(`${subjects[this.#active].name} undecided`);
  }

  #decide(subjects, verdict) {
    const { existing, verdicts } = this.work;
    const ids = subjects.map(({ id }) => id).filter((id) => !existing.includes(id));
    if (!ids.length) return false;
    for (const id of ids) {
      if (verdict === null) verdicts.delete(id);
      else verdicts.set(id, verdict);
    }
    this.#showVerdicts();
    this.onchange(Object.fromEntries(ids.map((id) => [id, verdict])));
    return true;
  }

  /** The decision counts at once. The label's place and marks follow when the service has sent them. */
  async #add(label) {
    const { work } = this;
    const isNew = !work.subjects.some(({ id }) => id === label.id);
    if (isNew) work.subjects.push({ ...label, score: null, path: [] });
    const at = work.subjects.findIndex(({ id }) => id === label.id);
    this.#draw(at);
    this.#decide([label], true);
    this.focus();
    announce(`${label.name} added`);
    if (!isNew) return;
    try {
      [work.subjects[at]] = await this.source.subjects(work, [label.id]);
      if (work === this.work) this.#draw(this.#active);
    } catch (error) {
      fill(this.messages, failure(error));
    }
  }

  #draw(active) {
    const hadFocus = this.list.contains(document.activeElement);
    const { subjects } = this.work;
    this.#rows = subjects.map((subject, at) => this.#row(subject, at));
    fill(
      this.list,
      subjects.length
        ? this.#rows
        : el(
            "li",
            empty(
              "No suggestions",
              "The model finds nothing in this text. You can add subjects yourself.",
            ),
          ),
    );
    this.text.show(this.work, subjects);
    this.#showVerdicts();
    this.#activate(active);
    if (hadFocus) this.focus();
  }

  #row(subject, at) {
    const isExisting = this.work.existing.includes(subject.id);
    const button = (name, verb, verdict) =>
      iconButton(name, `${verb} ${subject.name}`, (event) => {
        this.#decide([subject], this.work.verdicts.get(subject.id) === verdict ? null : verdict);
        // After a click by mouse, Enter must not press the button again.
        if (event.detail) this.#rows[at].focus();
      });
    const reasons = el("span", { id: newId(), hidden: true }, reasonsInWords(subject));
    const path = subject.path.map(({ name }) => name);
    const shortPath = path.length > 3 ? [path[0], "…", ...path.slice(-2)] : path;
    return el(
      "li.subject",
      {
        "aria-describedby": reasons.id,
        onfocusin: () => this.#activate(at),
        onpointermove: () => at === this.#pointed || this.#pointAt(at),
      },
      this.#score(subject.score, isExisting),
      el(
        "div.name",
        el("bdi", subject.name),
        " ",
        notation(subject),
        el("small", { title: path.join(" › ") }, shortPath.join(" › ")),
      ),
      isExisting
        ? el("span.badge", "In the record")
        : el("div.verdict", button("yes", "Accept", true), button("no", "Reject", false)),
      reasons,
    );
  }

  #score(score, isExisting) {
    if (score === null) return el("div.score.muted", !isExisting && "added");
    if (!this.source.summary.probabilities)
      return el("div.score", unseen("Score "), this.#scoreText(score));
    const bar = el("i");
    bar.style.setProperty("--share", score);
    return el("div.score", this.#scoreText(score), bar);
  }

  #scoreText(score) {
    if (!this.source.summary.probabilities) return score.toFixed(2);
    return score < 0.005 ? "<1%" : `${Math.round(100 * score)}%`;
  }

  #showVerdicts() {
    this.work.subjects.forEach(({ id, name, score }, at) => {
      const [row, verdict] = [this.#rows[at], this.work.verdicts.get(id)];
      const decided = verdict === undefined ? "undecided" : verdict ? "accepted" : "rejected";
      row.dataset.state = this.work.existing.includes(id) ? "in the record" : decided;
      row.ariaLabel = [name, score !== null && this.#scoreText(score), row.dataset.state]
        .filter(Boolean)
        .join(", ");
      row.querySelector(".yes")?.setAttribute("aria-pressed", verdict === true);
      row.querySelector(".no")?.setAttribute("aria-pressed", verdict === false);
    });
  }

  /** Tab reaches only the active row, and the arrow keys the others. */
  #activate(position) {
    this.#active = position;
    this.#rows.forEach((row, at) => {
      row.classList.toggle("active", at === position);
      for (const node of [row, ...row.querySelectorAll("button")])
        node.tabIndex = at === position ? 0 : -1;
    });
    this.#pointAt(position);
  }

  #pointAt(position) {
    this.#pointed = position;
    this.text.point(this.work.subjects[position]);
  }
}

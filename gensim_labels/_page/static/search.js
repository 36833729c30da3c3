// A search box that completes names and synonyms: WAI-ARIA's combobox with a list.

import { announce, counted, el, fill, newId, notation, onlyLatest, scrollWithin } from "./dom.js";

const TYPING_PAUSE_MS = 80;

export class LabelSearch {
  #found = [];
  #active = 0;
  #latest = onlyLatest();
  #pending = null; // the look-up of what has been typed, until its answer is shown
  #timer;

  /** `search(text)` promises labels, and `onpick(label)` gets the chosen one. */
  constructor({ label, placeholder = label, search, onpick }) {
    this.search = search;
    this.onpick = onpick;
    // Pressing on the list must not take the focus, which would close it before the click.
    this.list = el("ul.options", {
      id: newId(),
      role: "listbox",
      "aria-label": "Matches",
      hidden: true,
      onmousedown: (event) => event.preventDefault(),
    });
    this.input = el("input", {
      type: "text",
      role: "combobox",
      placeholder,
      maxlength: 500,
      autocomplete: "off",
      spellcheck: "false",
      "aria-label": label,
      "aria-autocomplete": "list",
      "aria-expanded": "false",
      "aria-controls": this.list.id,
      oninput: () => this.#typed(),
      onkeydown: (event) => this.#pressed(event),
      onblur: () => this.#close(),
    });
    this.element = el("div.search", this.input, this.list);
  }

  #typed() {
    clearTimeout(this.#timer);
    if (!this.input.value.trim()) return this.#close();
    if (this.list.hidden) this.#show([], "Searching…");
    const pause = new Promise((resolve) => (this.#timer = setTimeout(resolve, TYPING_PAUSE_MS)));
    this.#pending = this.#latest(pause.then(() => this.search(this.input.value))).then(
      (found) => {
        this.#pending = null;
        this.#show(found, "No label matches.");
        announce(counted(found.length, "label"));
      },
      (error) => {
        this.#pending = null;
        this.#show([], error.message);
        announce(error.message);
      },
    );
  }

  async #pressed(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (this.list.hidden) this.#typed();
      else this.#activate(this.#active + step);
    } else if (event.key === "Enter") {
      event.preventDefault();
      await this.#pending; // someone who types fast means the whole word
      if (this.#found.length) this.#pick(this.#found[this.#active]);
    } else if (event.key === "Escape" && !this.list.hidden) {
      event.stopPropagation();
      this.#close();
    }
  }

  #show(found, otherwise) {
    this.#found = found;
    const options = found.map((label) => this.#option(label));
    const message = el("li.muted", { role: "option", "aria-disabled": "true" }, otherwise);
    fill(this.list, found.length ? options : message);
    this.list.hidden = false;
    this.input.ariaExpanded = "true";
    this.#activate(0);
  }

  #option(label) {
    const isOtherTerm = ![label.name, label.notation].includes(label.term);
    const hints = [isOtherTerm && `“${label.term}”`, label.parent && `in ${label.parent}`];
    return el(
      "li",
      { id: newId(), role: "option", onclick: () => this.#pick(label) },
      el("bdi", label.name),
      " ",
      notation(label),
      el("small", hints.filter(Boolean).join(" · ")),
    );
  }

  #activate(position) {
    const count = this.#found.length;
    if (!count) return this.input.removeAttribute("aria-activedescendant");
    this.#active = (position + count) % count;
    const options = [...this.list.children];
    options.forEach((option, at) => (option.ariaSelected = String(at === this.#active)));
    this.input.setAttribute("aria-activedescendant", options[this.#active].id);
    scrollWithin(this.list, options[this.#active]);
  }

  #pick(label) {
    this.input.value = "";
    this.#close();
    this.onpick(label);
  }

  #close() {
    clearTimeout(this.#timer);
    this.#latest(Promise.resolve()); // an answer that is on its way must not open the list again
    this.#pending = null;
    this.#found = [];
    this.list.hidden = true;
    this.input.ariaExpanded = "false";
    this.input.removeAttribute("aria-activedescendant");
  }
}

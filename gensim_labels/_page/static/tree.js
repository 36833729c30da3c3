// The hierarchy, as WAI-ARIA's tree. A branch is fetched when it is opened, a part at a time.

import { counted, el, failure, fill, icon, number, scrollWithin, waiting } from "./dom.js";

export class LabelTree {
  #root = { label: null, level: 0, children: [], fetched: 0, total: 0, open: true };
  #shown = []; // the nodes that have a row, from the top down
  #selected = null;
  #focused = null;
  #started;

  constructor(source, onpick) {
    this.source = source;
    this.onpick = onpick;
    this.rows = el("div", {
      role: "tree",
      "aria-label": "Hierarchy",
      onkeydown: (event) => this.#pressed(event),
    });
    this.messages = el("div", waiting("Loading…"));
    this.element = el("div.tree", this.messages, this.rows);
    this.#started = this.#more(this.#root);
  }

  /** Open the way down to a label, and select it. `path` are the labels above it. */
  async reveal(label, path) {
    await this.#started;
    if (this.#selected?.label.id === label.id) return;
    let node = this.#root;
    for (const step of [...path, label]) {
      if (!node.fetched) await this.#more(node);
      node.open = true;
      node = this.#child(node, step);
    }
    this.#selected = this.#focused = node;
    this.#draw();
    if (node.row.isConnected) scrollWithin(this.element, node.row);
  }

  /** Return a node's child. One that has not been fetched yet joins the others early. */
  #child(parent, label) {
    let child = parent.children.find((node) => node.label.id === label.id);
    if (!child) {
      child = { label, parent, level: parent.level + 1, children: [], fetched: 0, total: 0 };
      parent.children.push(child);
    }
    return child;
  }

  async #more(node) {
    const start = node.fetched;
    try {
      const { total, labels } = await this.source.children(node.label?.id, start);
      for (const label of labels) this.#child(node, label);
      Object.assign(node, { total, fetched: Math.max(node.fetched, start + labels.length) });
      fill(this.messages);
    } catch (error) {
      fill(
        this.messages,
        failure(error, () => this.#more(node)),
      );
    }
    this.#draw();
  }

  async #toggle(node) {
    node.open = !node.open;
    this.#focused = node;
    if (node.open && !node.fetched) await this.#more(node);
    else this.#draw();
  }

  async #choose(node) {
    if (node.label) {
      this.#selected = this.#focused = node;
      if (node.label.below && !node.open) this.#toggle(node);
      else this.#draw();
      this.onpick(node.label);
    } else {
      this.#focused = node.parent.children.at(-1);
      await this.#more(node.parent);
    }
  }

  #pressed(event) {
    const node = this.#focused;
    const at = this.#shown.indexOf(node);
    const focus = (other) => {
      if (!this.#shown.includes(other)) return;
      node.row.tabIndex = -1;
      other.row.tabIndex = 0;
      this.#focused = other;
      other.row.focus();
    };
    const action = {
      ArrowDown: () => focus(this.#shown[at + 1]),
      ArrowUp: () => focus(this.#shown[at - 1]),
      Home: () => focus(this.#shown[0]),
      End: () => focus(this.#shown.at(-1)),
      ArrowRight: () =>
        node.label?.below && (node.open ? focus(node.children[0]) : this.#toggle(node)),
      ArrowLeft: () => (node.open ? this.#toggle(node) : focus(node.parent)),
      Enter: () => this.#choose(node),
      " ": () => this.#choose(node),
    }[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }

  *#below(parent) {
    for (const node of parent.children) {
      yield node;
      if (node.open) yield* this.#below(node);
    }
    if (parent.children.length < parent.total) yield { parent, level: parent.level + 1 };
  }

  #draw() {
    const hadFocus = this.rows.contains(document.activeElement);
    this.#shown = [...this.#below(this.#root)];
    if (!this.#shown.includes(this.#focused)) this.#focused = this.#shown[0];
    fill(
      this.rows,
      this.#shown.map((node) => (node.row = this.#row(node))),
    );
    if (hadFocus) this.#focused.row.focus({ preventScroll: true });
  }

  #row(node) {
    const { label, parent } = node;
    const row = el("div.branch", {
      role: "treeitem",
      tabindex: node === this.#focused ? 0 : -1,
      "aria-level": node.level,
      "aria-selected": String(node === this.#selected),
      onclick: () => this.#choose(node),
    });
    row.style.setProperty("--level", node.level - 1);
    if (!label) {
      const left = parent.total - parent.children.length;
      return fill(row, el("span.twist"), el("span.more", `Show more (${number(left)} left)`));
    }
    const below = label.below > 0 && `${counted(label.below, "label")} below`;
    const documents = counted(label.count, "document");
    row.ariaLabel = [label.name, documents, below].filter(Boolean).join(", ");
    row.ariaSetSize = parent.total;
    row.ariaPosInSet = parent.children.indexOf(node) + 1;
    if (below) row.ariaExpanded = String(Boolean(node.open));
    const onclick = (event) => {
      event.stopPropagation();
      this.#toggle(node);
    };
    return fill(
      row,
      below ? el("span.twist", { onclick }, icon("right")) : el("span.twist"),
      el(
        "span.name",
        el("bdi", label.name),
        below && el("small", { title: below }, ` (${number(label.below)})`),
      ),
      el("span.count", { title: documents }, label.count ? number(label.count) : "–"),
    );
  }
}

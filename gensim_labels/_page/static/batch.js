// Working through one batch, a document at a time.

import { link, place, rewrite } from "./address.js";
import {
  actionButton,
  announce,
  choice,
  counted,
  el,
  empty,
  failure,
  fill,
  icon,
  iconButton,
  notice,
  number,
  onlyLatest,
  waiting,
} from "./dom.js";
import { saveAs } from "./files.js";
import { flush, outbox, post } from "./outbox.js";
import { SubjectList } from "./subjects.js";
import { MarkedText } from "./text.js";

const KEYS = [
  ["← →", "other documents"],
  ["Enter", "done"],
];

export function batchName({ files }) {
  return files.length > 1 ? `${files[0]} and ${number(files.length - 1)} more` : files[0];
}

export function progressBar({ done, documents }) {
  const bar = el("progress", { max: documents, value: done, "aria-hidden": "true" });
  return el("div.progress", bar, el("span", `${number(done)} of ${number(documents)} done`));
}

export class BatchView {
  #summary = null;
  #work = null; // as in SubjectList, with the document's `number`; null while none is shown
  #isLoading = false;
  #latest = onlyLatest();
  #closing = new AbortController();

  constructor(source, id) {
    this.source = source;
    this.id = id;
    this.route = `batches/${encodeURIComponent(id)}`;
    this.text = new MarkedText();
    this.subjects = new SubjectList({
      source,
      text: this.text,
      keys: KEYS,
      onchange: (verdicts) => this.#save({ verdicts }),
    });
    this.messages = el("div");
    this.trouble = el("div");
    this.body = el("div.stretch", waiting("Loading…"));
    this.desk = this.#desk();
    this.head = el("div.batch-head");
    this.element = el(
      "div.batch",
      { tabindex: -1, onkeydown: (event) => this.#pressed(event) },
      this.head,
      this.trouble,
      this.messages,
      this.body,
    );
    this.#listenToOutbox();
  }

  show() {
    const wanted = Number(place().document) || null;
    if (this.#work && wanted === this.#work.number) this.subjects.focus();
    else this.#open({ number: wanted });
  }

  close() {
    this.#closing.abort();
    this.#latest(Promise.resolve());
  }

  #desk() {
    this.saved = el("span.muted.saved");
    this.documentId = el("span.id");
    this.doneBadge = el("span.badge", "Done");
    const onchange = () =>
      this.numberInput.reportValidity() && this.#open({ number: this.numberInput.value });
    this.numberInput = el("input", {
      type: "number",
      min: 1,
      required: true,
      "aria-label": "Document number",
      onchange,
    });
    const pager = el(
      "div.actions.pager",
      iconButton("left", "Previous document", () => this.#step(-1)),
      this.numberInput,
      iconButton("right", "Next document", () => this.#step(1)),
      this.doneBadge,
      this.documentId,
    );
    const actions = el(
      "div.actions",
      el("button.primary", { type: "button", onclick: () => this.#finish() }, "Done, next"),
      el(
        "button",
        { type: "button", onclick: () => this.subjects.rejectRest() },
        "Reject the rest",
      ),
      this.saved,
    );
    return el(
      "div.desk",
      el("section.panel.document", { "aria-label": "Document" }, pager, this.text.element),
      el(
        "section.panel.decisions",
        { "aria-label": "Subjects" },
        this.subjects.element,
        el("footer", actions, this.subjects.keys),
      ),
    );
  }

  #drawHead({ notes, formats, ...summary }) {
    this.progress = el("div");
    this.format = choice("Format of the download", formats);
    this.teachButton = actionButton("button", "Teach the model", this.messages, () =>
      this.#teach(),
    );
    const download = actionButton("button", "Download", this.messages, () => this.#download());
    const back = link(
      "a.back",
      () => ({ ...place(), batch: null, document: null }),
      icon("left"),
      "Batches",
    );
    fill(
      this.head,
      back,
      el("h2", batchName(summary)),
      this.progress,
      el("div.actions", this.format, download, this.teachButton),
    );
    const warnings = el(
      "details",
      el("summary", `Reading the upload gave ${counted(notes.length, "warning")}`),
      el(
        "ul",
        notes.map((note) => el("li", note)),
      ),
    );
    fill(this.messages, notes.length > 0 && el("div.notice", warnings));
    this.numberInput.max = summary.documents;
  }

  #showSummary(summary) {
    this.#summary = { ...this.#summary, ...summary };
    fill(this.progress, progressBar(summary));
    this.teachButton.title = `${counted(summary.untaught, "document")} with new decisions`;
  }

  #listenToOutbox() {
    const listen = (type, listener) =>
      outbox.addEventListener(type, ({ detail }) => listener(detail), {
        signal: this.#closing.signal,
      });
    listen("saved", ({ answer, left }) => {
      if (this.#summary && answer.id === this.id) this.#showSummary(answer);
      if (!left) fill(this.saved, "Saved");
      fill(this.trouble);
    });
    listen("unsaved", ({ error }) => {
      fill(this.saved, "Not saved yet");
      const message = `${error.message} This browser keeps your decisions, and sends them as soon as it can.`;
      if (!this.trouble.firstChild) fill(this.trouble, failure({ message }));
    });
    listen("refused", ({ error }) => {
      fill(this.saved, "Not saved");
      fill(this.messages, failure({ message: `A decision could not be saved. ${error.message}` }));
    });
  }

  #pressed(event) {
    // A key that is pressed while the next document is on its way is not meant for the last one.
    if (!this.#work || this.#isLoading) return;
    const actions = {
      enter: () => event.repeat || this.#finish(),
      arrowleft: () => this.#step(-1),
      arrowright: () => this.#step(1),
    };
    this.subjects.pressed(event, actions);
  }

  #save(change) {
    fill(this.saved, "Saving…");
    post(this.source, `${this.route}/decide`, { number: this.#work.number, ...change });
  }

  #finish() {
    this.#save({ done: true });
    this.#open({ after: this.#work.number });
  }

  #step(by) {
    const wanted = this.#work.number + by;
    if (wanted >= 1 && wanted <= this.#summary.documents) this.#open({ number: wanted });
  }

  /** Show the document with this `number`, or the next one `after` a number that is not done. */
  async #open(query) {
    this.#isLoading = true;
    this.body.ariaBusy = "true";
    try {
      const [summary, work] = await this.#latest(this.#fetch(query));
      if (!this.#summary) this.#drawHead(summary);
      this.#showSummary(summary);
      this.#showWork(work && { ...work, verdicts: new Map(Object.entries(work.verdicts)) });
    } catch (error) {
      this.#work = null;
      const overview =
        !this.#summary &&
        link("a", () => ({ ...place(), batch: null, document: null }), "Show all batches");
      fill(
        this.body,
        el(
          "div",
          failure(error, () => this.#open(query)),
          overview,
        ),
      );
    }
    this.#isLoading = false;
    this.body.ariaBusy = null;
  }

  async #fetch(query) {
    await flush();
    return Promise.all([
      this.#summary ?? this.source.call(this.route),
      this.source.call(`${this.route}/document`, { query }),
    ]);
  }

  #showWork(work) {
    this.#work = work;
    if (this.element.isConnected) rewrite({ ...place(), document: work?.number });
    if (!work) return this.#showEnd();
    if (!this.body.contains(this.desk)) fill(this.body, this.desk);
    this.numberInput.value = work.number;
    this.doneBadge.hidden = !work.done;
    fill(this.documentId, work.id);
    this.subjects.show(work);
    this.subjects.focus();
    announce(`Document ${work.number} of ${this.#summary.documents}. ${work.title}`);
  }

  #showEnd() {
    const { documents, accepted } = this.#summary;
    const end = empty(
      "This batch is done",
      `You accepted ${counted(accepted, "subject")} for ${counted(documents, "document")}. Download them, or teach them to the model.`,
    );
    end.append(
      el(
        "button",
        { type: "button", onclick: () => this.#open({ number: 1 }) },
        "Look through it again",
      ),
    );
    fill(this.body, end);
    this.element.focus();
    announce("This batch is done.");
  }

  async #download() {
    await flush();
    const ending = this.format.value;
    const response = await this.source.send(`${this.route}/download`, {
      query: { format: ending },
    });
    const stem =
      this.#summary.files.length > 1 ? "batch" : this.#summary.files[0].replace(/\..*/, "");
    saveAs(await response.blob(), `${stem}-${ending}`);
    fill(
      this.messages,
      JSON.parse(response.headers.get("X-Notes") ?? "[]").map((note) => notice(note)),
    );
  }

  async #teach() {
    await flush();
    const { taught, wordless, batch } = await this.source.call(`${this.route}/teach`, {
      method: "POST",
    });
    this.#showSummary(batch);
    const learned = `The model has learned your decisions on ${counted(taught, "document")}.`;
    const leftOut = wordless > 0 && ` It left out ${counted(wordless, "document")} without words.`;
    fill(this.messages, notice(taught ? learned : "There are no new decisions to teach.", leftOut));
  }
}

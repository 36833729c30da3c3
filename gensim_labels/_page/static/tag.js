// The Tag view: one text, its subjects, and the result to copy.

import { call, checkSize, session } from "./api.js";
import { confirmed, unlocked } from "./dialogs.js";
import {
  actionButton,
  announce,
  choice,
  counted,
  el,
  empty,
  failure,
  fill,
  notice,
  onlyLatest,
  waiting,
} from "./dom.js";
import { acceptDrops, fileButton } from "./files.js";
import { SubjectList } from "./subjects.js";
import { MarkedText } from "./text.js";

const RESULT_FORMS = {
  Names: (subjects) => subjects.map(({ name }) => name).join("; "),
  "Notations or ids": (subjects) => subjects.map(({ id, notation }) => notation ?? id).join("; "),
  "A table": (subjects) =>
    subjects.map(({ id, name, notation }) => [id, name, notation ?? ""].join("\t")).join("\n"),
};

export class TagView {
  #work = null; // as in SubjectList
  #documentId = null; // under which the model learns this text, and can forget it
  #isEditing = true;
  #latest = onlyLatest();

  constructor(source) {
    this.source = source;
    this.text = new MarkedText();
    this.subjects = new SubjectList({
      source,
      text: this.text,
      onchange: () => this.#showResult(),
    });
    this.left = el("section.panel.document", { "aria-label": "Document" });
    this.right = el("section.panel.decisions", { "aria-label": "Subjects" });
    this.notes = el("div");
    this.editor = this.#editor();
    this.result = this.#resultBox();
    const onkeydown = (event) => this.#isEditing || this.subjects.pressed(event);
    this.element = el("div.desk", { tabindex: -1, onkeydown }, this.left, this.right);
    acceptDrops(this.element, (files) => this.#read(files));
    this.#edit();
  }

  show() {}

  /** Show the names in another language, and keep the text and the decisions. */
  async setSource(source) {
    this.source = this.subjects.source = source;
    const work = this.#work;
    if (this.#isEditing || !work.subjects.length) return;
    try {
      const renamed = await this.#latest(
        source.subjects(
          work,
          work.subjects.map(({ id }) => id),
        ),
      );
      renamed.forEach(
        (subject, at) => (work.subjects[at] = { ...subject, score: work.subjects[at].score }),
      );
      this.subjects.show(work);
      this.#showResult();
    } catch (error) {
      fill(this.messages, failure(error));
    }
  }

  #editor() {
    this.titleInput = el("input", {
      type: "text",
      placeholder: "Title (optional)",
      "aria-label": "Title",
      dir: "auto",
    });
    this.textInput = el("textarea", {
      placeholder: "Paste a text here, or drop a PDF, Word, HTML, EPUB or text file.",
      "aria-label": "Text",
      dir: "auto",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#suggest();
    };
    const onkeydown = (event) =>
      event.key === "Enter" && (event.ctrlKey || event.metaKey) && onsubmit(event);
    const actions = el(
      "div.actions",
      el("button.primary", "Suggest subjects"),
      fileButton("button", "Open a file…", { onfiles: (files) => this.#read(files) }),
      el("span.hint", el("kbd", "Ctrl"), " ", el("kbd", "Enter")),
    );
    return el("form.editor", { onsubmit, onkeydown }, this.titleInput, this.textInput, actions);
  }

  #resultBox() {
    this.messages = el("div");
    this.resultText = el("textarea", {
      readonly: true,
      rows: 2,
      "aria-label": "Accepted subjects",
      placeholder: "The subjects that you accept appear here.",
    });
    this.form = choice(
      "Form of the result",
      Object.keys(RESULT_FORMS).map((name) => [name, name]),
      null,
      () => this.#showResult(),
    );
    this.copyButton = actionButton("button.primary", "Copy", this.messages, () => this.#copy());
    this.teachButton = actionButton("button.apart", "Teach the model", this.messages, () =>
      this.#teach(),
    );
    const actions = el("div.actions", this.copyButton, this.form, this.teachButton);
    return el("footer", this.resultText, actions, this.messages, this.subjects.keys);
  }

  #edit() {
    this.#isEditing = true;
    this.#latest(Promise.resolve());
    fill(this.left, this.notes, this.editor);
    fill(
      this.right,
      empty(
        "Subjects appear here",
        "Each comes with a score, its place in the vocabulary, and the words that led to it.",
      ),
    );
  }

  #clear() {
    this.#work = this.#documentId = null;
    this.titleInput.value = this.textInput.value = "";
    fill(this.notes);
  }

  async #read(files) {
    this.#edit();
    fill(this.notes);
    fill(this.right, waiting(`Reading ${files[0].name}…`));
    try {
      if (files.length > 1) throw new Error("Drop one file here, or upload several under Review.");
      checkSize(files, session.max_bytes);
      const { title, text, notes } = await this.#latest(call("page/read", { files }));
      this.#clear();
      this.titleInput.value = title;
      this.textInput.value = text;
      fill(
        this.notes,
        notes.map((note) => notice(note)),
      );
      this.#suggest();
    } catch (error) {
      this.#edit();
      fill(this.notes, failure(error));
    }
  }

  async #suggest() {
    const written = { title: this.titleInput.value.trim(), text: this.textInput.value };
    if (!written.title && !written.text.trim()) {
      fill(this.notes, failure(new Error("There is no text yet. Paste one, or open a file.")));
      return this.textInput.focus();
    }
    this.notes.querySelector(".failure")?.remove();
    fill(this.right, waiting("Finding subjects…"));
    // After an edit of the text, what has been decided stays.
    const verdicts = this.#work?.verdicts ?? new Map();
    try {
      const subjects = await this.#latest(this.#subjectsWith(written, [...verdicts.keys()]));
      this.#work = { ...written, subjects, verdicts, existing: [] };
    } catch (error) {
      return fill(
        this.right,
        failure(error, () => this.#suggest()),
      );
    }
    this.#showWork();
  }

  async #subjectsWith(written, decided) {
    const best = await this.source.subjects(written);
    const others = decided.filter((id) => !best.some((subject) => subject.id === id));
    return others.length ? [...best, ...(await this.source.subjects(written, others))] : best;
  }

  #showWork() {
    this.#isEditing = false;
    const button = (text, before) => {
      const onclick = () => {
        before?.();
        this.#edit();
        this.textInput.focus();
      };
      return el("button", { type: "button", onclick }, text);
    };
    const actions = el(
      "div.actions",
      button("New text", () => this.#clear()),
      button("Edit the text"),
    );
    fill(this.left, this.notes, this.text.element, actions);
    fill(this.right, this.subjects.element, this.result);
    this.subjects.show(this.#work);
    this.#showResult();
    this.subjects.focus();
    announce(counted(this.#work.subjects.length, "subject"));
  }

  get #accepted() {
    return this.#work.subjects.filter(({ id }) => this.#work.verdicts.get(id));
  }

  #showResult() {
    this.resultText.value = RESULT_FORMS[this.form.value](this.#accepted);
    this.copyButton.disabled = !this.#accepted.length;
    this.teachButton.disabled = !this.#work.verdicts.size;
    fill(this.messages);
  }

  async #copy() {
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(this.resultText.value);
    } else {
      // A page that comes from another machine without TLS has only the older way.
      this.resultText.select();
      document.execCommand("copy");
    }
    fill(this.messages, notice(`Copied ${counted(this.#accepted.length, "subject")}.`));
  }

  async #teach() {
    if (!(await unlocked())) return;
    const { title, text, subjects, verdicts } = this.#work;
    const question =
      "The model will hold that these subjects are wrong for this text, and that none is right.";
    if (
      !this.#accepted.length &&
      !(await confirmed("Teach it without any subject?", question, "Teach"))
    )
      return;
    const suggested = subjects.filter(({ score }) => score !== null);
    const suggestions = Object.fromEntries(suggested.map(({ id, score }) => [id, score]));
    const id = (this.#documentId ??= `page-${new Date().toISOString()}`);
    await this.source.call("teach", {
      json: { id, title, text, suggestions, verdicts: Object.fromEntries(verdicts) },
    });
    fill(
      this.messages,
      notice(
        `The model has learned ${counted(verdicts.size, "decision")}. It keeps the text as “${id}”.`,
      ),
    );
  }
}

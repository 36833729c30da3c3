// The Review view: the list of batches, and uploading one.

import { go, link, place } from "./address.js";
import { checkSize, session } from "./api.js";
import { BatchView, batchName, progressBar } from "./batch.js";
import { confirmed, howToGetToken, unlocked } from "./dialogs.js";
import { actionButton, counted, el, empty, failure, fill, onlyLatest, waiting } from "./dom.js";
import { acceptDrops, fileButton } from "./files.js";

export class ReviewView {
  #batch = null; // the BatchView that is shown
  #latest = onlyLatest();
  #isUploading = false;

  constructor(source) {
    this.source = source;
    this.element = el("div.review");
    this.messages = el("div");
    this.batches = el("div");
    const onfiles = (files) => this.#upload(files);
    const upload = el(
      "section.panel.upload",
      el("h2", "Review a batch"),
      el(
        "p.muted",
        "Drop a table, MARC records, or any number of PDF, Word or text files here. You will see the documents that the model is least sure of first, and each decision is saved as you make it.",
      ),
      fileButton("button.primary", "Choose files…", { multiple: true, onfiles }),
      this.messages,
    );
    this.overview = el("div.overview", upload, this.batches);
    acceptDrops(this.overview, onfiles);
  }

  show() {
    const { batch } = place();
    if (this.#batch && (this.#batch.id !== batch || !session.unlocked)) {
      this.#batch.close();
      this.#batch = null;
    }
    if (!session.unlocked) return fill(this.element, locked());
    if (!batch) return this.#showOverview();
    this.#batch ??= new BatchView(this.source, batch);
    if (!this.#batch.element.isConnected) fill(this.element, this.#batch.element);
    this.#batch.show();
  }

  close() {
    this.#batch?.close();
  }

  async #showOverview() {
    fill(this.element, this.overview);
    fill(this.batches, waiting("Loading…"));
    try {
      const batches = await this.#latest(this.source.call("batches"));
      const list = el(
        "ul.panel.batches",
        { "aria-label": "Batches" },
        batches.map((batch) => this.#row(batch)),
      );
      fill(
        this.batches,
        batches.length
          ? list
          : empty("No batches yet", "Those that you upload stay here until you delete them."),
      );
    } catch (error) {
      fill(
        this.batches,
        failure(error, () => this.#showOverview()),
      );
    }
  }

  #row(batch) {
    const name = batch.unreadable ? `Batch ${batch.id}` : batchName(batch);
    const remove = actionButton("button.quiet", "Delete", this.messages, async () => {
      const text = `“${name}” and its decisions will be gone for good. What the model has been taught stays.`;
      if (!(await confirmed("Delete this batch?", text, "Delete"))) return;
      await this.source.call(`batches/${batch.id}`, { method: "DELETE" });
      this.#showOverview();
    });
    remove.ariaLabel = `Delete ${name}`;
    if (batch.unreadable)
      return el(
        "li",
        el("div.name", name, el("small", "It cannot be read. The service's log has the cause.")),
        remove,
      );
    const created = new Date(batch.created).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const open = link("a", () => ({ ...place(), batch: batch.id }), name);
    return el(
      "li",
      el(
        "div.name",
        open,
        el("small", `${created} · ${counted(batch.accepted, "subject")} accepted`),
      ),
      progressBar(batch),
      remove,
    );
  }

  async #upload(files) {
    if (this.#isUploading) return;
    this.#isUploading = true;
    fill(
      this.messages,
      waiting(
        `Reading and tagging ${files.length > 1 ? counted(files.length, "file") : files[0].name}…`,
      ),
    );
    try {
      checkSize(files, session.max_batch_bytes);
      const batch = await this.source.call("batches", { files });
      fill(this.messages);
      if (this.overview.isConnected) go({ ...place(), batch: batch.id });
    } catch (error) {
      fill(this.messages, failure(error));
    } finally {
      this.#isUploading = false;
    }
  }
}

function locked() {
  if (!session.has_token) return empty("Reviewing is switched off", howToGetToken());
  const state = empty(
    "Reviewing needs the token",
    "Batches are kept by the service, so only people who have its token may see them.",
  );
  state.append(el("button.primary", { type: "button", onclick: unlocked }, "Enter the token"));
  return state;
}

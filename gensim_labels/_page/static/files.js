// Choosing files, or dropping them.

import { el } from "./dom.js";

export function fileButton(selector, text, { multiple = false, onfiles }) {
  const input = el("input", { type: "file", hidden: true, multiple, onchange: chosen });
  function chosen() {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onfiles(files);
  }
  return [el(selector, { type: "button", onclick: () => input.click() }, text), input];
}

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

export function acceptDrops(area, onfiles) {
  area.addEventListener("dragover", (event) =>
    area.classList.toggle("dropping", carriesFiles(event)),
  );
  area.addEventListener("dragleave", () => area.classList.remove("dropping"));
  area.addEventListener("drop", (event) => {
    area.classList.remove("dropping");
    if (event.dataTransfer.files.length) onfiles([...event.dataTransfer.files]);
  });
}

export function saveAs(blob, name) {
  const address = URL.createObjectURL(blob);
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// The browser would leave the page to show a file that is dropped beside its place.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => carriesFiles(event) && event.preventDefault());
}

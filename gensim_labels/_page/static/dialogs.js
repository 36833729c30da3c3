// Asking for the token, and asking whether something is meant.

import { refreshSession, session, setToken } from "./api.js";
import { el, failure, fill, newId } from "./dom.js";

/** Show a form, and promise whether `submit` has succeeded. Without a `verb` it only informs. */
function ask(heading, content, verb, submit) {
  const title = el("h2", { id: newId() }, heading);
  const messages = el("div");
  const cancel = el(
    "button",
    { type: "button", onclick: () => dialog.close() },
    verb ? "Cancel" : "Close",
  );
  const buttons = el("div.actions", cancel, verb && el("button.primary", verb));
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await submit?.();
      dialog.close("yes");
    } catch (error) {
      fill(messages, failure(error));
    }
  }
  const dialog = el(
    "dialog",
    { "aria-labelledby": title.id },
    el("form", { onsubmit }, title, content, messages, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export function confirmed(heading, text, verb) {
  return ask(heading, el("p", text), verb);
}

export function howToGetToken() {
  return [
    "Start the service with ",
    el("code", "--new-token"),
    ", and open the link that it prints.",
  ];
}

/** Promise whether the page has the token, after asking for it if need be. */
export async function unlocked() {
  if (session.unlocked) return true;
  if (!session.has_token)
    return ask("Teaching and reviewing are switched off", el("p", howToGetToken()));
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const content = [
    el(
      "p",
      "Teaching the model and reviewing batches need the service's token. This browser keeps it until you press Lock.",
    ),
    el("label.field", "Token", input),
  ];
  return ask("Enter the token", content, "Unlock", async () => {
    setToken(input.value);
    await refreshSession();
    if (session.unlocked) return;
    setToken(null);
    input.select();
    throw new Error("That is not the token.");
  });
}

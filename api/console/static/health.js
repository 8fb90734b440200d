// The health pages: Garmin's second factor, uploads, and the log with its undo.
import { call, element, filled, refresh, toast, uploadAndWait } from "./api.js";

const byId = (id) => document.getElementById(id);
const showError = (error) => toast(error.message, true);

byId("garmin-sign-in")?.addEventListener("answered", ({ target, detail }) => {
  if (!detail.ticket) return location.assign("/health");
  const form = byId("garmin-code");
  target.reset();
  target.hidden = true;
  form.hidden = false;
  form.elements.ticket.value = detail.ticket;
  form.elements.code.focus();
});

async function uploaded(file, isEnough) {
  const state = await uploadAndWait(file, isEnough);
  if (state.status === "failed" && !isEnough?.(state)) throw new Error(`${file.name}: ${state.error}`);
  return state.id;
}

byId("health-files")?.addEventListener("change", async ({ target }) => {
  const progress = byId("importing");
  let hasFailed = false;
  for (const file of [...target.files]) {
    progress.textContent = filled(target.dataset.busy, file);
    progress.hidden = false;
    try {
      await uploaded(file);
      toast(filled(target.dataset.finished, file));
    } catch (error) {
      hasFailed = true;
      showError(error);
    }
  }
  progress.hidden = true;
  target.value = "";
  if (!hasFailed) location.assign("/health");
});

const log = byId("log");

function offerUndo(text, api, body) {
  const note = element("p", "", text);
  const button = element("button", "small", log.dataset.undo);
  button.onclick = () => {
    note.remove();
    call(...api.split(" "), body).then(() => refresh(), showError);
  };
  note.append(button);
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), 15000);
}

async function attachPhoto(input) {
  const { form } = input;
  const button = form.querySelector("button");
  form.elements.upload_id.value = "";
  if (!input.files.length) return;
  button.disabled = true;
  try {
    form.elements.upload_id.value = await uploaded(input.files[0], (state) => state.event_ids.length);
  } catch (error) {
    input.value = "";
    showError(error);
  }
  button.disabled = false;
}

log?.addEventListener("change", ({ target }) => {
  if (target.name === "log-kind") {
    for (const form of log.querySelectorAll("[data-kind]")) form.hidden = form.dataset.kind !== target.value;
  } else if ("photo" in target.dataset) attachPhoto(target);
});

log?.addEventListener("click", ({ target }) => {
  const ending = target.closest("[data-now]");
  if (ending) ending.dataset.body = JSON.stringify({ [ending.dataset.now]: new Date() });
  const editor = target.closest("[data-edit]")?.closest(".entry").querySelector("details");
  if (editor) editor.open = !editor.open;
  if (editor?.open) editor.querySelector("input").focus();
});

log?.addEventListener("answered", ({ target, detail }) => {
  const { added, says, undoneBy } = target.dataset;
  if (undoneBy) offerUndo(says, undoneBy, JSON.parse(target.closest(".entry").dataset.saved));
  if (!added) return;
  offerUndo(added, `DELETE /health/logs/${detail.id}`);
  target.reset();
  if (target.elements.upload_id) target.elements.upload_id.value = "";
});

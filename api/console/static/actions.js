// Runs the API call that a form, button or checkbox names.
//
//   data-api="PATCH /me"   the call; its JSON is the surrounding form's fields plus data-body
//   data-confirm           a question to ask first
//   data-edits             the id of a form that, once filled in, is sent in this call's place
//   data-ask               a field to prompt for, starting from data-current
//   data-then              "refresh", "stay" or an address; by default the page reloads
//   data-done              a message for success
//   data-reveal            a field of the answer, shown in the hidden element with that id
//
// A field named a.b is nested. With data-json it is parsed; with data-empty="omit" or "null",
// an empty one is left out or sent as null. A box with data-choice gives its value: "one" alone,
// "many" in a list with its namesakes. Success also fires `answered` on the element.
import { call, isFilledIn, refresh, toast } from "./api.js";

export function fieldsOf(form) {
  const body = {};
  for (const field of form?.elements ?? []) {
    const { choice, empty, json } = field.dataset;
    if (!field.name || field.disabled || (!field.value && empty === "omit")) continue;
    let value = json === undefined ? field.value : JSON.parse(field.value);
    if (!field.value && empty === "null") value = null;
    if (field.type === "checkbox") value = field.checked;
    const [name, inner] = field.name.split(/\.(.*)/s);
    const chosen = field.checked ? [field.value] : [];
    if (choice === "one") value = chosen[0] ?? null;
    if (choice === "many") value = [...((inner ? body[name]?.[inner] : body[name]) ?? []), ...chosen];
    body[name] = inner ? { ...body[name], [inner]: value } : value;
  }
  return body;
}

async function run(source, control) {
  const data = source.dataset;
  const [method, path] = data.api.split(" ");
  // A box shows what is saved, so it goes back if nothing was.
  const toggleBack = () => control.type === "checkbox" && (control.checked = !control.checked);
  if (data.confirm && !confirm(data.confirm)) return toggleBack();
  const asked = data.ask && prompt(source.ariaLabel, data.current);
  if (data.ask && !asked) return;
  const focused = document.activeElement; // disabling it takes the focus away
  try {
    const body = { ...fieldsOf(source.closest("form")), ...JSON.parse(data.body ?? "{}") };
    if (asked) body[data.ask] = asked;
    control.disabled = true; // only now, since a disabled field is not sent
    const answer = await call(method, path, method === "DELETE" ? undefined : body);
    source.dispatchEvent(new CustomEvent("answered", { detail: answer, bubbles: true }));
    if (data.then === "refresh") await refresh({ focused });
    else if (!data.then) location.reload();
    else if (data.then !== "stay") location.assign(data.then);
    if (data.done) toast(data.done);
    if (data.reveal) reveal(document.getElementById(data.reveal), answer[data.reveal]);
  } catch (error) {
    toggleBack();
    toast(error.message, true);
  } finally {
    control.disabled = false;
    if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  }
}

function reveal(label, value) {
  label.hidden = false;
  label.control.value = value;
  label.control.select();
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  run(event.target, event.submitter ?? event.target);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest(":is(button, input)[data-api]");
  if (!control) return;
  const edits = document.getElementById(control.dataset.edits);
  if (!isFilledIn(edits)) run(control, control);
  else if (edits.parentElement.open) edits.requestSubmit(edits.querySelector("button"));
  else edits.parentElement.open = true; // what is sent has to be in sight
});

// What is ticked among the offers stays when the next search replaces them.
document.addEventListener("change", ({ target }) => {
  target.closest("[data-offers]")?.previousElementSibling.before(target.closest("label"));
});

// The model form: presets, the list of names, and the connection test.
import { fieldsOf } from "./actions.js";
import { call, element, filled, toast } from "./api.js";

let listedFor;

document.addEventListener("change", ({ target }) => {
  if (target.id === "preset" && target.value) target.form.base_url.value = target.value;
});

document.addEventListener("focusin", async ({ target }) => {
  if (target.list?.id !== "model-names") return;
  const { base_url, api_key } = fieldsOf(target.form);
  const server = `${base_url} ${api_key}`;
  if (base_url === "" || (listedFor === server && target.list.children.length)) return;
  listedFor = server;
  // Not every server lists its models. The name can be typed, and the test explains real faults.
  const names = await call("POST", "/settings/model/names", { base_url, api_key }).catch(() => ({ items: [] }));
  target.list.replaceChildren(...names.items.map((name) => element("option", "", name)));
});

document.addEventListener("answered", ({ target, detail }) => {
  if (target.id === "test-model") toast(filled(detail.reads_images ? target.dataset.vision : target.dataset.text, detail));
});

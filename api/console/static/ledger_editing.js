// Changing entries: a category in its row, many entries at once, and the split of one.
import { filled } from "./api.js";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function showChosen() {
  const bar = document.getElementById("chosen");
  const ids = all(".pick:checked").map((box) => box.value);
  const isAll = Boolean(bar.querySelector("[name=all_matching]:checked"));
  const count = bar.querySelector("[data-text]");
  bar.open = ids.length > 0;
  count.hidden = isAll;
  count.textContent = filled(count.dataset.text, { n: ids.length });
  for (const each of all("[data-api]", bar)) {
    each.dataset.body = JSON.stringify(isAll ? {} : { ids });
    if (each.dataset.least) each.hidden = isAll || ids.length < each.dataset.least;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filed select")) target.form.requestSubmit();
  if (target.id === "pick-all") for (const box of all(".pick")) box.checked = target.checked;
  if (target.matches(".pick, #pick-all, [name=all_matching]")) showChosen();
});

// Shift chooses everything since the last box.
let lastPicked;
document.addEventListener("click", ({ target, shiftKey }) => {
  if (!target.matches(".pick")) return;
  const boxes = all(".pick");
  const [from, to] = [boxes.indexOf(lastPicked), boxes.indexOf(target)].sort((a, b) => a - b);
  if (shiftKey && from >= 0) for (const box of boxes.slice(from, to + 1)) box.checked = target.checked;
  lastPicked = target;
});

function readSplit(form) {
  const rows = all(".part", form).map((row) => [...row.children]);
  for (const [category, amount] of rows) category.required = amount.value > 0;
  const split = rows.filter(([, amount]) => amount.value > 0).map(([category, amount]) => ({ category: category.value, amount: amount.value }));
  const rest = split.reduce((left, part) => left - part.amount, Number(form.dataset.amount));
  form.remainder.value = rest.toFixed(3).replace(/0$/, "");
  form.dataset.body = JSON.stringify({ category: form.querySelector("select").value, split, only_this: true });
  const last = all(".part", form).at(-1);
  if (!last.lastElementChild.value) return;
  const blank = last.cloneNode(true);
  for (const field of blank.children) Object.assign(field, { value: "", required: false });
  last.after(blank);
}

for (const type of ["input", "submit"]) {
  document.addEventListener(type, ({ target }) => target.closest("#split") && readSplit(target.closest("#split")), true);
}

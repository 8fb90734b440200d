// The agenda: importing a file, and the times in an appointment's form.
import { filled, refresh, toast, uploadAndWait } from "./api.js";

async function bringIn(file, done) {
  const { error } = await uploadAndWait(file);
  if (error) throw new Error(error);
  await refresh();
  toast(filled(done, { name: file.name }));
}

document.getElementById("calendar-file")?.addEventListener("change", ({ target }) => {
  for (const file of target.files) {
    bringIn(file, target.dataset.done).catch((error) => toast(`${file.name}: ${error.message}`, true));
  }
  target.value = "";
});

function watch(form) {
  const { start, end } = form.elements;
  let earlier = start.valueAsNumber;

  // The end moves with the start.
  start.addEventListener("change", () => {
    if (!start.value) return;
    if (end.value && !Number.isNaN(earlier)) end.valueAsNumber += start.valueAsNumber - earlier;
    earlier = start.valueAsNumber;
  });

  document.getElementById("all-day").addEventListener("change", ({ target }) => {
    for (const [field, usual] of [[start, "T09:00"], [end, "T10:00"]]) {
      const day = field.value.slice(0, 10);
      if (target.checked) field.dataset.time = field.value.slice(10);
      field.value = "";
      field.type = target.checked ? "date" : "datetime-local";
      if (day) field.value = target.checked ? day : day + (field.dataset.time || usual);
    }
    earlier = start.valueAsNumber;
  });

  form.addEventListener("answered", () => location.assign(`/agenda?day=${start.value.slice(0, 10)}`));
}

document.querySelectorAll("#appointment").forEach(watch);

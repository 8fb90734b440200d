// The Money pages: importing statements, and choosing entries to merge.
import { toast, uploadAndWait } from "./api.js";

const chooser = document.getElementById("statements");

chooser.addEventListener("change", async () => {
  toast(chooser.dataset.reading);
  try {
    for (const file of chooser.files) await uploadAndWait(file);
    location.assign("/ledger/imports");
  } catch (error) {
    toast(error.message, true);
  } finally {
    chooser.value = "";
  }
});

document.addEventListener("change", (event) => {
  if (!event.target.matches(".pick")) return;
  const ids = [...document.querySelectorAll(".pick:checked")].map((box) => box.value);
  const button = document.getElementById("merge");
  button.hidden = ids.length < 2;
  button.dataset.body = JSON.stringify({ ids });
});

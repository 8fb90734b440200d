// The Money pages: importing statements.
import { call, toast, uploadAndWait } from "./api.js";

const chooser = document.getElementById("statements");

// A file that is not listed under Imports gets its message here.
async function importOf(file) {
  const { id, error } = await uploadAndWait(file);
  return call("GET", `/ledger/imports/${id}`).catch(() => toast(`${file.name}: ${error ?? chooser.dataset.other}`, true));
}

chooser.addEventListener("change", async () => {
  toast(chooser.dataset.reading);
  try {
    const outcomes = [];
    for (const file of chooser.files) outcomes.push(await importOf(file));
    const [first] = outcomes;
    if (outcomes.every(Boolean)) location.assign(outcomes.length === 1 && first.state === "question" ? `/ledger/imports/${first.id}` : "/ledger/imports");
  } catch (error) {
    toast(error.message, true);
  } finally {
    chooser.value = "";
  }
});

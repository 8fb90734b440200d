// Uploading: by the button, by dropping files or folders, and by pasting.
import { call, filled, refresh, toast, upload } from "./api.js";

const PARALLEL_UPLOADS = 3;
const picker = document.getElementById("files");
const bar = document.getElementById("uploading");
const overlay = document.getElementById("dropping");
const texts = picker.dataset;
const limits = JSON.parse(texts.limits);

async function agreesToEstimate(files) {
  const images = files.filter((file) => /^image\//.test(file.type) || /\.hei[cf]$/i.test(file.name)).length;
  const estimate = images >= limits.bulk && (await call("GET", `/uploads/estimate?images=${images}`));
  if (!estimate) return true;
  const cost = estimate.cost === null ? texts.noPrice : `US$${Number(estimate.cost).toFixed(2)}`;
  const text = estimate.days > 1 ? texts.longEstimate : texts.estimate;
  return confirm(filled(text, { images, cost, days: estimate.days, tokens: estimate.tokens.toLocaleString() }));
}

async function add(files) {
  if (!files.length || !(await agreesToEstimate(files))) return;
  const tally = { added: 0, known: 0 };
  const queue = files.values();
  Object.assign(bar, { hidden: false, max: files.length, value: 0 });
  async function lane() {
    for (const file of queue) {
      try {
        if (file.size > limits.bytes && !limits.archives.includes(/(\.[^.]*)?$/.exec(file.name.toLowerCase())[0])) throw new Error(texts.tooLarge);
        tally[(await upload(file, files.length >= limits.bulk)).duplicate ? "known" : "added"]++;
      } catch (error) {
        toast(`${file.name}: ${error.message}`, true);
      }
      bar.value++;
    }
  }
  await Promise.all(Array.from({ length: PARALLEL_UPLOADS }, lane));
  bar.hidden = true;
  if (tally.added || tally.known) toast(filled(texts.summary, tally));
  await refresh();
  htmx.trigger(document.body, "progress");
}

async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of some) files.push(...(await filesUnder(child)));
  }
  return files;
}

picker.addEventListener("change", () => add([...picker.files]).finally(() => (picker.value = "")));
document.addEventListener("paste", (event) => add([...event.clipboardData.files]));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  overlay.hidden = false;
});
document.addEventListener("dragleave", (event) => (overlay.hidden = !event.relatedTarget));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  overlay.hidden = true;
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const found = dropped.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesUnder(entry) : [item.getAsFile()];
  });
  add((await Promise.all(found)).flat());
});
window.addEventListener("beforeunload", (event) => bar.hidden || event.preventDefault());

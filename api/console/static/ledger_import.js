// The screen on which a statement is checked. Each change is previewed, and the answer that is
// booked is the one that was last shown.
import { call, toast } from "./api.js";

const screen = () => document.getElementById("screen");
let shown = { part: Number(screen()?.dataset.part), is_confirmed: true };
let wanted = shown;
let skipped = 0;

function changed(answer, control) {
  const { choice, key, question } = control.dataset;
  if (choice === "columns") {
    const { directions, statuses, positive, fees, ...rest } = answer; // they were said of other columns
    return { ...rest, columns: [...screen().querySelectorAll("[data-choice=columns]")].map((each) => each.value) };
  }
  if (choice === "line") {
    const lines = { ...JSON.parse(control.closest("[data-lines]").dataset.lines), ...answer };
    const [to, from] = control.checked ? ["take_in", "leave_out"] : ["leave_out", "take_in"];
    return { ...answer, [to]: [...lines[to], Number(key)], [from]: lines[from].filter((line) => line !== Number(key)) };
  }
  if (key !== undefined) return { ...answer, [choice]: { ...answer[choice], [key]: control.value } };
  const value = control.value || (question && prompt(question)?.trim());
  return value ? { ...answer, [choice]: value } : answer;
}

async function fetchScreen(answer, skip) {
  const response = await fetch(`${screen().dataset.address}?skip=${skip}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(answer),
  }).catch(() => Promise.reject(new Error(document.body.dataset.offline)));
  const text = await response.text();
  if (response.headers.get("Content-Type").includes("json")) throw new Error(JSON.parse(text).detail);
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.getElementById("screen")) throw new Error((page.getElementById("failure") ?? page.querySelector("main")).textContent);
  return page.getElementById("screen");
}

async function show(answer, skip = skipped) {
  const turn = (wanted = { ...answer });
  screen().ariaBusy = document.getElementById("book").disabled = true;
  try {
    const fresh = await fetchScreen(turn, skip);
    if (turn !== wanted) return;
    const { choice, key } = document.activeElement.dataset;
    [shown, skipped] = [turn, skip];
    screen().replaceWith(fresh);
    [...fresh.querySelectorAll("[data-choice]")].find((each) => each.dataset.choice === choice && each.dataset.key === key)?.focus({ preventScroll: true });
  } catch (error) {
    toast(error.message, true);
    if (turn === wanted && JSON.stringify(turn) !== JSON.stringify(shown)) await show(shown);
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.choice && target.reportValidity()) show(changed(wanted, target));
});

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.skip) show(wanted, Number(target.dataset.skip));
  if (target.id !== "book") return;
  try {
    await call("POST", `${screen().dataset.address}/answer`, shown);
    location.assign(target.dataset.next);
  } catch (error) {
    toast(error.message, true);
  }
});

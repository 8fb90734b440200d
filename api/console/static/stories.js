// Asks for a story and shows it as it is told.
import { call, events, request, toast } from "./api.js";

const form = document.getElementById("teller");
const path = `/profiles/${form?.dataset.profile}/stories`;

form?.stop.addEventListener("click", () => call("POST", `${path}/stop`));

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  const card = document.getElementById("telling");
  const [title, text, working] = card.children;
  title.textContent = text.textContent = "";
  [button.disabled, form.stop.hidden, card.hidden, working.hidden] = [true, false, false, false];
  try {
    const body = { wish: form.wish.value, length: form.elements.namedItem("length").value };
    for await (const [name, data] of events(await request("POST", path, body, { Accept: "text/event-stream" }))) {
      if (name === "title") title.textContent = data.text;
      if (name === "token") text.append(data.text);
      if (name === "done") form.wish.value = "";
      if (name === "error") toast(data.detail, true);
    }
  } catch (error) {
    toast(error.message, true);
  } finally {
    [button.disabled, form.stop.hidden, card.hidden, working.hidden] = [false, true, !text.textContent, true];
  }
});

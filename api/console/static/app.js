// What every page does: API actions, live news, and the search shortcut.
import "./actions.js";
import { refresh } from "./api.js";

// Each topic is fired on the body, for htmx. #content reloads on those in its data-refresh-on,
// unless the user is in the middle of something.
function hear(topic) {
  htmx.trigger(document.body, topic);
  const wanted = document.getElementById("content")?.dataset.refreshOn?.split(" ") ?? [];
  const isBusy = document.querySelector(".editing[open], #draft > *");
  if (!isBusy && wanted.includes(topic)) refresh();
}

let news;

// A browser allows a site six connections, so a hidden tab gives its own back.
function listen() {
  news?.close();
  if (document.hidden) return;
  const wasListening = Boolean(news);
  news = new EventSource("/api/v1/live");
  news.onmessage = (event) => {
    const data = JSON.parse(event.data);
    if (data !== "ready") hear(data);
    else for (const missed of wasListening ? ["progress", "approvals"] : ["progress"]) hear(missed);
  };
}

listen();
document.addEventListener("visibilitychange", listen);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    location.assign("/search");
  }
});

// What every page does: API actions, live news, and navigation.
import "./accidents.js";
import "./actions.js";
import "./navigation.js";
import { refresh } from "./api.js";

// Each topic is fired on the body, for htmx. #content reloads on those in its data-refresh-on,
// unless the user is in the middle of something.
function hear(topics) {
  for (const topic of topics) htmx.trigger(document.body, topic);
  if (pageTopics().some((topic) => topics.includes(topic))) refresh({ ifChanged: true });
}

const TOPICS = ["progress", "chat", "approvals", "reviews", "memories", "notes"];
const pageTopics = () => document.getElementById("content")?.dataset.refreshOn?.split(" ") ?? [];
let news;

// A browser allows a site six connections, so a hidden tab gives its own back.
function listen() {
  news?.close();
  if (document.hidden) return;
  news = new EventSource("/api/v1/live");
  news.onmessage = (event) => {
    const topic = JSON.parse(event.data);
    hear(topic === "ready" ? [...new Set([...TOPICS, ...pageTopics()])] : [topic]); // anything may have happened before
  };
}

listen();
document.addEventListener("visibilitychange", listen);

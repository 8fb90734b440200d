// Calls to Lifeloom's API, and telling the user how they went.

export async function request(method, path, body, headers = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(`/api/v1${path}`, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        "Accept-Language": document.documentElement.lang,
        ...(isJson && { "Content-Type": "application/json" }),
        ...headers,
      },
    });
  } catch {
    throw new Error(document.body.dataset.offline);
  }
  if (response.status === 401) location.assign("/signin");
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

export async function call(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}

// The name and data of each server-sent event in an answer.
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const blocks = (rest + piece.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const match = block.match(/^event: (\w+)\ndata: (.*)$/s);
      if (match) yield [match[1], JSON.parse(match[2])];
    }
  }
}

export function upload(file, bulk = false) {
  const form = new FormData();
  form.set("bulk", bulk);
  form.set("file", file);
  form.set("modified_at", new Date(file.lastModified).toISOString());
  return call("POST", "/uploads", form);
}

// Uploads a file, and gives its state once it has been read, has failed, or is `isEnough`.
export async function uploadAndWait(file, isEnough = () => false) {
  const { id } = await upload(file);
  for (;;) {
    const state = await call("GET", `/uploads/${id}`);
    if (state.status !== "pending" || isEnough(state)) return state;
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
}

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function toast(text, isError = false) {
  const note = element("p", isError ? "error" : "", text);
  note.onclick = () => note.remove();
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), isError ? 20000 : 5000);
}

// Fills the $names in a translated text.
export function filled(template, values) {
  return template.replace(/\$(\w+)/g, (_, name) => values[name]);
}

const controlsOf = (part) => [...part.querySelectorAll("a, button, input, select, summary, textarea")].filter((each) => each.checkVisibility());
const isChanged = (field) => (field.dataset.choice ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
export const isFilledIn = (part) => [...(part?.querySelectorAll("input:not([type=checkbox]), [data-choice], textarea") ?? [])].some(isChanged);
const pathOf = (control) => control.closest("[data-api]")?.dataset.api;
let latestRefresh = 0;

// Another item's button does not inherit the focus, or the next Enter would press it unread.
function passFocus(from, to) {
  if (to?.matches("button") && to.closest("[data-api]") && pathOf(to) !== pathOf(from)) {
    to = Object.assign(to.closest("article, li") ?? to.parentElement, { tabIndex: -1 });
  }
  to?.focus({ preventScroll: true });
}

// Loads #content, and anything marked data-refreshed, again. With `ifChanged`, a part that is the
// same stays in place, and nothing that the user has typed is lost.
export async function refresh({ ifChanged = false, focused = document.activeElement } = {}) {
  const isUnwelcome = () => ifChanged && (document.querySelector(".editing[open], #draft > *") || isFilledIn(document.getElementById("content")));
  if (isUnwelcome()) return;
  if (!document.getElementById("content")) return htmx.trigger(document.body, "progress");
  const turn = ++latestRefresh;
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // The user may have opened a form while the page was being fetched.
  if (turn !== latestRefresh || isUnwelcome()) return;
  if (!fresh.getElementById("content")) return location.reload();
  for (const part of document.querySelectorAll("#content, [data-refreshed]")) {
    const replacement = fresh.getElementById(part.id);
    if (ifChanged && part.isEqualNode(replacement)) continue;
    const place = controlsOf(part).indexOf(focused);
    // Deciding one card leaves another's edit as it is.
    for (const form of part.querySelectorAll(".decide form[id]")) {
      const twin = isFilledIn(form) && replacement.querySelector(`#${form.id}`);
      if (twin) twin.parentElement.replaceWith(form.parentElement);
    }
    part.replaceWith(replacement);
    htmx.process(replacement);
    if (place >= 0) passFocus(focused, controlsOf(replacement).slice(0, place + 1).at(-1));
  }
  if (!ifChanged) htmx.trigger(document.body, "refresh");
}

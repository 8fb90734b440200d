// Keeps a press from reaching a control that the user did not aim at.
//
// A button takes only the first click of a series, and only the first stroke of a key held down.
// One that has just appeared or moved rests for a moment, if it decides something or lies under
// the pointer.
const REST_MS = 800;
const ACTING = ":is(button, input)[data-api], .decide button";
const PRESSABLE = `button, ${ACTING}`;
let pointer = null;
let known = new Map(); // by action: where its control is, and until when it rests
let timer;

function actionOf(control) {
  const { api, body } = (control.closest("[data-api]") ?? control).dataset;
  return `${api} ${body} ${control.textContent}`;
}

function isExposed(control, box) {
  if (control.closest(".decide")) return true;
  return pointer && box.left <= pointer.x && pointer.x <= box.right && box.top <= pointer.y && pointer.y <= box.bottom;
}

// Unless the page `hasChanged` by itself, the user moved things, and knows where they are.
function survey(hasChanged) {
  const [before, now] = [known, performance.now()];
  known = new Map();
  for (const control of document.querySelectorAll(ACTING)) {
    if (!control.checkVisibility()) continue;
    let action = actionOf(control);
    while (known.has(action)) action += "+";
    const [box, old] = [control.getBoundingClientRect(), before.get(action)];
    const hasMoved = !old || Math.hypot(box.x - old.box.x, box.y - old.box.y) > box.height / 2;
    const until = hasChanged && hasMoved && isExposed(control, box) ? now + REST_MS : (old?.until ?? 0);
    known.set(action, { box, until });
    control.ariaDisabled = until > now ? "true" : null;
  }
  clearTimeout(timer);
  const ends = [...known.values()].map((each) => each.until).filter((until) => until > now);
  if (ends.length) timer = setTimeout(() => survey(false), Math.min(...ends) - now + 1);
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

const listen = (type, listener) => addEventListener(type, listener, { capture: true });
for (const type of ["pointermove", "pointerdown"]) listen(type, (event) => (pointer = { x: event.clientX, y: event.clientY }));
for (const type of ["scroll", "resize", "toggle"]) listen(type, () => survey(false));
listen("click", (event) => {
  const control = event.target.closest(PRESSABLE);
  if (control && (event.detail > 1 || control.ariaDisabled)) swallow(event);
});
listen("keydown", (event) => {
  if (event.repeat && ["Enter", " "].includes(event.key) && event.target.matches(PRESSABLE)) swallow(event);
  else if (event.repeat && event.key === "Enter" && event.target.matches("input")) swallow(event);
});
new MutationObserver(() => survey(true)).observe(document.body, { childList: true, subtree: true });
survey(false);

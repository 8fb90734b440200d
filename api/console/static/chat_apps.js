// Shows a link code, and keeps it through the page's refreshes until it is used or has expired.
const codes = new Map();

function show(botId) {
  const label = document.getElementById(`code-${botId}`);
  const { code, expires_at, accounts } = codes.get(botId);
  if (!label) return;
  label.hidden = label.dataset.accounts !== accounts || new Date(expires_at) < new Date();
  label.control.defaultValue = code; // a changed value would hold back the refreshes
  return label;
}

document.addEventListener("answered", ({ target, detail }) => {
  const botId = target.dataset.codeFor;
  if (!botId) return;
  codes.set(botId, { ...detail, accounts: document.getElementById(`code-${botId}`).dataset.accounts });
  show(botId).control.select();
});

new MutationObserver(() => codes.forEach((_, botId) => show(botId))).observe(document.querySelector("main"), { childList: true });

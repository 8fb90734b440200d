// Saves a tool's level when it is chosen, and writes a new token into settings to paste.
document.addEventListener("change", ({ target }) => target.closest(".outside-tool")?.requestSubmit());

// A new token's field is selected when it is revealed.
document.addEventListener("select", ({ target }) => {
  if (!target.closest("#token")) return;
  const url = document.getElementById("address").value;
  const lifeloom = { type: "http", url, headers: { Authorization: `Bearer ${target.value}` } };
  const snippet = document.getElementById("snippet");
  snippet.control.value = JSON.stringify({ mcpServers: { lifeloom } }, null, 2);
  snippet.hidden = false;
});

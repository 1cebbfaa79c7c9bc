// Forms are sent from here, so that a refusal leaves what was typed in place.
"use strict";

const OFFLINE = "Cutis cannot be reached, so this is not saved yet. Check that it is running, and the Wi-Fi.";

async function send(address, body, headers = {}) {
  const reply = await fetch(address, { method: "POST", body, headers: { Accept: "application/json", ...headers } })
    .catch(() => { throw new Error(OFFLINE); });
  const isJson = reply.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? await reply.json() : { html: await reply.text() };
  if (!reply.ok) throw new Error(answer.detail ?? (reply.status === 413 ? "The file is larger than 200 MB." : reply.statusText));
  return answer;
}

function tell(output, text, failed = false) {
  output.textContent = text;
  output.classList.toggle("failed", failed);
}

// One at a time for each form, so that an older answer never overwrites a newer one.
function submit(form, button) {
  form.turn = (form.turn ?? Promise.resolve()).then(async () => {
    const output = form.querySelector("output");
    if (!form.dataset.mode) form.ariaBusy = "true";
    tell(output, form.querySelector("[type=file]") ? "Sending…" : "");
    try {
      await form.beforeSubmit?.();
      const answer = await send(form.getAttribute("action"), new FormData(form, button));
      if (answer.go) return location.assign(answer.go);
      if (answer.html) form.querySelector(".live").innerHTML = answer.html;
      else tell(output, answer.detail);
    } catch (error) {
      tell(output, error.message, true);
      form.querySelector(".live")?.replaceChildren();
    }
    form.ariaBusy = null;
    for (const input of form.querySelectorAll("[type=file]")) input.value = "";
  });
}

async function sendEach(form, input) {
  const output = form.querySelector("output");
  const files = [...input.files].filter((file) => !/^\.|\.(aae|db|ini|json|mov|mp4|txt|xmp)$/i.test(file.name));
  const failures = [];
  files.sort((a, b) => a.lastModified - b.lastModified);
  for (const [index, file] of files.entries()) {
    const body = new FormData(form);
    body.set("file", file);
    await send(form.getAttribute("action"), body).catch((error) => failures.push(error.message));
    tell(output, [`Added ${index + 1 - failures.length} of ${files.length}.`, ...failures].join("\n"), failures.length > 0);
  }
  input.value = "";
}

for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.ariaBusy !== "true" && (!form.dataset.confirm || confirm(form.dataset.confirm))) submit(form, event.submitter);
  });
  form.addEventListener("change", ({ target }) => {
    form.dataset.edited = "yes";
    if (form.dataset.mode === "each") { if (target.type === "file") sendEach(form, target); }
    else if (target.type === "file" || form.dataset.mode) submit(form);
  });
  form.querySelector("[data-fill]")?.addEventListener("click", () => {
    for (const select of form.querySelectorAll("select")) {
      if (!select.value) select.value = select.name.endsWith("extent") ? select.options[0].text.replace(/\D/g, "") : "0";
    }
    form.dispatchEvent(new Event("change"));
  });
}

for (const input of document.querySelectorAll("[type=file]")) {
  for (const name of ["click", "cancel", "change"]) input.addEventListener(name, () => input.toggleAttribute("data-choosing", name === "click"));
}

for (const note of document.querySelectorAll("[data-poll]")) {
  const poll = async () => {
    const state = await fetch(note.dataset.poll).then((reply) => reply.json()).catch(() => ({ waiting: true, detail: OFFLINE }));
    // Reloading would throw away what is being typed, photographed or sent.
    const busy = document.querySelector("form[data-edited] select, form[data-edited] textarea, [data-choosing], [aria-busy=true]");
    if (!state.waiting && !busy) return location.reload();
    note.querySelector("span").textContent = state.waiting ? state.detail : "Ready. It shows once you have saved.";
    setTimeout(poll, 500);
  };
  setTimeout(poll, 300);
}

for (const range of document.querySelectorAll(".slider input")) {
  const frames = [...range.previousElementSibling.children];
  range.addEventListener("pointerdown", () => frames.forEach((frame) => { frame.firstChild.loading = "eager"; }));
  range.addEventListener("input", () => frames.forEach((frame, index) => { frame.hidden = index + 1 !== Number(range.value); }));
}

document.querySelector("[data-print]")?.addEventListener("click", () => print());

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

// The server has set a cookie for the token, which must not stay on the screen.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

/** Sends a form's request and goes where the server says; or says why not, and leaves the form as it was. */
async function send(form, route, request, working, failed) {
  const status = form.querySelector(".status");
  const setBusy = (busy) => form.querySelectorAll("button").forEach((button) => (button.disabled = busy));
  const say = (textContent, state) => Object.assign(status, { textContent, className: `status ${state}` });
  setBusy(true);
  say(working, "muted");
  try {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
    const response = await fetch(route, options).catch(() => {
      throw new Error("The app does not answer. Start clinsts review again, and open the address that it prints.");
    });
    if (!response.ok) throw new Error(await response.text());
    const { next } = await response.json();
    form.dataset.sent = true;
    location.assign(next);
  } catch (problem) {
    say(`${failed} ${problem.message}`, "lost");
    setBusy(false);
  }
}

// A page that the browser kept for its Back button would show an old answer, or a patient who was since erased.
addEventListener("pageshow", (event) => event.persisted && location.reload());

for (const form of all(".draw")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    const design = { ...Object.fromEntries(fields), levels: fields.getAll("levels"), queue: form.dataset.queue };
    send(form, "/samples", design, "Drawing. This reads the whole output once…", "Nothing was drawn.");
  });
}

one("#name")?.addEventListener("submit", (event) => {
  event.preventDefault();
  document.cookie = `clinsts-reviewer=${encodeURIComponent(event.target.reviewer.value)}; path=/; samesite=lax`;
  location.assign(event.target.dataset.next);
});

one(".find").addEventListener("submit", (event) => (event.target.querySelector("button").textContent = "Finding…"));
one("#print")?.addEventListener("click", () => print());

const answer = one("#answer");
if (answer) {
  const { comment } = answer;
  const give = ({ value }) => {
    const reply = { reviewer: answer.dataset.reviewer, answer: isNaN(value) ? value : +value, comment: comment.value };
    send(answer, location.pathname, reply, "", "Your answer was not saved.");
  };
  for (const button of all(".choices button")) button.addEventListener("click", () => give(button));
  // Enter in the comment saves it with the answer that stands, or else frees the keys for one.
  answer.addEventListener("submit", (event) => {
    event.preventDefault();
    comment.blur();
    if (one("[aria-pressed=true]")) give(one("[aria-pressed=true]"));
  });
  addEventListener("beforeunload", (event) => {
    if (comment.value !== comment.defaultValue && !answer.dataset.sent) event.preventDefault();
  });
}

for (const pane of all(".pane")) {
  const offset = pane.querySelector(".focus")?.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop = offset - pane.clientHeight / 3;
}
const index = one(".index");
if (index) index.scrollTop = one(".index a:not(.other)").offsetTop - 80;

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  const target = key === "/" ? one(".find input") : all("[data-key]").find((keyed) => keyed.dataset.key === key);
  if (!target) return;
  event.preventDefault();
  // A key that is held down must not answer items unseen.
  if (!event.repeat) target.matches("input") ? target.focus() : target.click();
});

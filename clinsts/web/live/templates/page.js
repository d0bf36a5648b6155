const limits = JSON.parse(document.body.dataset.limits);
const token = document.getElementById("token");
const boxesOf = (form) => [...form.querySelectorAll("textarea")];
const paragraph = (properties) => Object.assign(document.createElement("p"), properties);
const count = (number) => number.toLocaleString("en");

/** What is wrong and what to do, with the field that is at fault if there is one. */
class Problem extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

function readBoxes(form, limit, whenEmpty, whenLong) {
  return boxesOf(form).map((box) => {
    const name = box.labels[0].textContent;
    const length = [...box.value].length;
    if (!/[\p{L}\p{N}]/u.test(box.value)) throw new Problem(`${name} has no words. ${whenEmpty}`, box);
    if (length > limit) {
      throw new Problem(`${name} has ${count(length)} characters, and the limit is ${count(limit)}. ${whenLong}`, box);
    }
    return box.value;
  });
}

function refusedToken() {
  token.parentElement.hidden = false;
  const what = token.value.trim() ? "The token is wrong." : "This server needs a token.";
  return new Problem(`${what} Enter the value of the server's CLINSTS_TOKEN at the top of the page.`, token);
}

async function post(route, request, signal) {
  const body = JSON.stringify(request);
  const bytes = new Blob([body]).size;
  if (bytes > limits.body_bytes) {
    const size = `The notes together have ${count(bytes)} bytes, and the limit is ${count(limits.body_bytes)}.`;
    throw new Problem(`${size} Remove a note, or use clinsts dedup.`);
  }
  const secret = token.value.trim();
  if (/[^!-~]/.test(secret)) throw refusedToken();
  const headers = { "Content-Type": "application/json", ...(secret && { Authorization: `Bearer ${secret}` }) };
  const unreachable = () => {
    throw new Problem("The server does not answer. Check that clinsts serve is running, then try again. Your text is still here.");
  };
  const response = await fetch(route, { method: "POST", headers, body, signal }).catch(unreachable);
  if (response.ok) return response.text().catch(unreachable);
  if (response.status === 401) throw refusedToken();
  const refusal = await response.json().catch(() => ({}));
  throw new Problem(refusal.detail ?? `The server answered ${response.status}. Try again.`);
}

function wire(form, read) {
  const result = form.querySelector(".result");
  let asking = new AbortController();
  const forget = () => {
    asking.abort();
    result.replaceChildren();
    for (const field of [token, ...boxesOf(form)]) field.ariaInvalid = null;
  };
  form.addEventListener("input", (event) => result.contains(event.target) || forget());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    forget();
    const { signal } = (asking = new AbortController());
    result.append(paragraph({ className: "working muted", textContent: "Working…" }));
    try {
      // The server has escaped all text.
      result.innerHTML = await post(`page/${form.id}`, read(), signal);
    } catch (problem) {
      if (signal.aborted) return;
      result.replaceChildren(paragraph({ className: "notice warning", role: "alert", textContent: problem.message }));
      if (problem.field) Object.assign(problem.field, { ariaInvalid: true }).focus();
    }
  });
}

const { score, dedup } = document.forms;
wire(score, () => ({
  pairs: [readBoxes(score, limits.sentence_characters, "Type a sentence there.", "Shorten it to one sentence.")],
}));
wire(dedup, () => ({
  notes: readBoxes(dedup, limits.note_characters, "Paste a note there, or remove it.", "Shorten it, or use clinsts dedup."),
  level: dedup.elements.level.value,
}));

const notes = dedup.querySelector(".columns");
const add = document.getElementById("add");

function renumber(focused) {
  [...notes.children].forEach((note, index) => {
    const [label, box, remove] = note.children;
    label.textContent = `Note ${index + 1}`;
    label.htmlFor = box.id = `text-${index + 1}`;
    remove.ariaLabel = `Remove note ${index + 1}`;
    remove.hidden = notes.children.length <= 2;
  });
  add.disabled = notes.children.length >= limits.notes;
  dedup.dispatchEvent(new Event("input"));
  focused.querySelector("textarea").focus();
}

add.addEventListener("click", () => {
  const note = notes.appendChild(notes.firstElementChild.cloneNode(true));
  Object.assign(note.querySelector("textarea"), { defaultValue: "", value: "" });
  renumber(note);
});
notes.addEventListener("click", (event) => {
  if (!event.target.matches("button")) return;
  const note = event.target.parentElement;
  const neighbour = note.nextElementSibling ?? note.previousElementSibling;
  note.remove();
  renumber(neighbour);
});

// Notes are never stored in the browser, so leaving the page loses them.
addEventListener("beforeunload", (event) => {
  if (boxesOf(document).some((box) => box.value.trim() && box.value !== box.defaultValue)) event.preventDefault();
});

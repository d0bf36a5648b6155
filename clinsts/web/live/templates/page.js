const texts = (form) => [...form.querySelectorAll("textarea")].map((box) => box.value);

async function post(route, body) {
  const token = document.querySelector("#token")?.value.trim();
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(body) });
  if (response.ok) return response.text();
  if (response.status === 401) throw new Error("Enter this server's token at the top of the page.");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${response.status}. Try again.`);
}

function wire(id, read) {
  const form = document.getElementById(id);
  const result = form.querySelector(".result");
  const button = form.querySelector("[type=submit]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = result.ariaBusy = true;
    try {
      // The server has escaped all text.
      result.innerHTML = await post(`page/${id}`, read(form));
    } catch (error) {
      const notice = { className: "notice warning", role: "alert", textContent: error.message };
      result.replaceChildren(Object.assign(document.createElement("p"), notice));
    }
    button.disabled = result.ariaBusy = false;
  });
}

wire("score", (form) => ({ pairs: [texts(form)] }));
wire("dedup", (form) => ({ notes: texts(form), level: form.querySelector("#level").value }));

document.getElementById("add").addEventListener("click", () => {
  const notes = document.querySelector("#dedup .columns");
  const note = notes.appendChild(notes.firstElementChild.cloneNode(true));
  note.firstChild.textContent = `Note ${notes.children.length} `;
  note.lastChild.textContent = note.lastChild.value = "";
  note.lastChild.focus();
});

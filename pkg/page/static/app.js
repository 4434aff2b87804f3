// The server renders every page. This script talks to the passkey, and keeps a page up to date.
// It puts text into the page only through textContent.

const one = (selector, root = document) => root.querySelector(selector);
const main = () => one("main");
const retryDelay = 3000;

async function post(path, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), referrerPolicy: "strict-origin" };
  const reply = await fetch(path, request).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  if (!answer) throw new Error("The page's server did not answer. Check your connection, and reload to see how things stand.");
  if (!reply.ok) throw Object.assign(new Error(`${answer.title}. ${answer.error}`), { status: reply.status });
  return answer;
}

// Passkeys. Bytes travel as base64url.

const decode = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const encode = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

async function usePasskey(action, { publicKey }) {
  if (!window.PublicKeyCredential) throw new Error("This browser has no passkeys. If you came from a chat app, open the link in your usual browser.");
  publicKey.challenge = decode(publicKey.challenge);
  for (const item of [publicKey.user ?? [], publicKey.allowCredentials ?? [], publicKey.excludeCredentials ?? []].flat()) item.id = decode(item.id);
  const made = await navigator.credentials[action]({ publicKey }).catch((failure) => {
    if (failure.name === "InvalidStateError") throw new Error("This device already has your passkey. Sign in with it.");
    if (failure.name === "NotAllowedError") throw new Error("The passkey was cancelled, timed out or is not on this device. Nothing was done.");
    throw failure;
  });
  const response = { transports: made.response.getTransports?.() };
  for (const name of ["clientDataJSON", "attestationObject", "authenticatorData", "signature", "userHandle"]) {
    if (made.response[name]) response[name] = encode(made.response[name]);
  }
  return { id: made.id, rawId: encode(made.rawId), type: made.type, response, clientExtensionResults: made.getClientExtensionResults() };
}

// attempt runs one task at a time for a form, and shows its failure there.
async function attempt(form, task) {
  if (form.hasAttribute("aria-busy")) return;
  form.setAttribute("aria-busy", "true");
  one(".error", form).textContent = "";
  try {
    await task();
  } catch (failure) {
    one(".error", form).textContent = failure.message;
  }
  form.removeAttribute("aria-busy");
}

function onSubmit(form, task) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, () => task(event.submitter));
  });
}

// Keeping up to date.

function setOffline(offline) {
  one("#offline").textContent = offline ? "repoward is not answering, so this may be out of date. Trying again…" : "";
}

// load returns the text at a path, or null if there is none to be had now.
async function load(path) {
  const reply = await fetch(path).catch(() => null);
  if (reply?.status === 401 || reply?.status === 404) location.reload();
  else setOffline(!reply?.ok);
  return reply?.ok ? reply.text() : null;
}

// watch calls refresh whenever something may have changed. A hidden tab holds no connection, since a browser has only six.
function watch(refresh) {
  let events, timer;
  const connect = () => {
    events?.close();
    clearTimeout(timer);
    if (document.hidden) return;
    events = new EventSource("/events");
    events.onmessage = refresh;
    events.onerror = () => {
      events.close();
      timer = setTimeout(connect, retryDelay);
      refresh();
    };
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

async function refreshList() {
  const html = await load(location.pathname);
  if (!html) return;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const waiting = one("#waiting", fresh).textContent;
  if (waiting !== one("#waiting").textContent) one("#announcement").textContent = `${waiting || "None"} waiting`;
  one("#waiting").textContent = waiting;
  document.title = fresh.title;
  if (one("main", fresh).isEqualNode(main())) return;
  const focused = document.activeElement.closest("main a")?.href;
  main().replaceWith(one("main", fresh));
  [...main().querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

// One request.

let leaving = false;

// showAgain loads the request anew, with notes at its top. What is being read never changes in place.
function showAgain(notes, path = location.pathname) {
  leaving = true;
  sessionStorage.setItem(path, JSON.stringify(notes));
  history.scrollRestoration = "manual";
  location.replace(path);
}

function showNotes() {
  const notes = JSON.parse(sessionStorage.getItem(location.pathname));
  if (!notes) return;
  sessionStorage.removeItem(location.pathname);
  for (const note of notes) one("#notes").appendChild(document.createElement("li")).textContent = note;
  if (notes.length > 0) one("#outcome").hidden = false;
  one("#outcome").focus({ preventScroll: true });
  scrollTo(0, 0);
  history.scrollRestoration = "auto";
}

async function refreshRequest() {
  const deciding = () => leaving || one("[aria-busy]");
  const shown = main().dataset;
  const now = deciding() ? null : JSON.parse(await load(`/approvals/${shown.id}/status`));
  if (!now || deciding()) return;
  if (now.status !== shown.status) showAgain(shown.status === "pending" ? ["This happened while you had the request open."] : []);
  else if (now.status === "pending" && now.digest !== shown.digest) showAgain(["The request changed while you had it open. This is how it stands now."]);
}

async function decide(form, button) {
  const { id, digest } = { ...main().dataset, ...button.dataset };
  const decision = { id, digest, verdict: button.value, ...Object.fromEntries(new FormData(form)) };
  const label = button.textContent;
  try {
    const { options } = await post("/decision/begin", decision);
    const credential = options ? await usePasskey("get", options) : localStorage.getItem("key");
    button.textContent = one("#announcement").textContent = "Working…";
    showAgain((await post("/decision/finish", { ...decision, credential })).notes, `/approvals/${id}`);
  } catch (failure) {
    button.textContent = label;
    if (failure.status !== 401 && failure.status !== 409) throw failure;
    showAgain([`Your decision was not used. ${failure.message}`]);
  }
}

function fold(button) {
  const open = button.textContent !== "Fold all";
  for (const file of button.closest(".part").querySelectorAll(".file")) file.open = open;
  button.textContent = open ? "Fold all" : "Unfold all";
}

const views = {
  inbox: () => watch(refreshList),
  history: () => watch(refreshList),

  request() {
    showNotes();
    for (const form of document.querySelectorAll(".decide")) onSubmit(form, (button) => decide(form, button));
    main().addEventListener("click", ({ target }) => {
      if (target.matches("[data-opens]")) document.getElementById(target.dataset.opens).showModal();
      if (target.matches("[data-closes]")) target.closest("dialog").close();
      if (target.matches(".fold")) fold(target);
    });
    if (["pending", "running"].includes(main().dataset.status)) watch(refreshRequest);
  },

  "sign-in"() {
    onSubmit(one("#sign-in"), async () => {
      const { options } = await post("/sign-in/begin");
      await post("/sign-in/finish", { credential: await usePasskey("get", options) });
      location.reload();
    });
  },

  enrol() {
    const form = one("#enrol"), invitation = location.hash.slice(1);
    addEventListener("hashchange", () => location.reload());
    onSubmit(form, async () => {
      const { options } = await post("/enrol/begin", { invitation });
      await post("/enrol/finish", { invitation, credential: await usePasskey("create", options) });
      location.replace("/");
    });
    attempt(form, async () => {
      if (!invitation) throw new Error("This link has no invitation in it. Open the whole link, with the part after #.");
      one("#approver").textContent = (await post("/enrol/begin", { invitation })).approver;
      one("[hidden]", form).hidden = false;
    });
  },

  open: () => attempt(main(), async () => {
    const { key } = await post("/open", { invitation: location.hash.slice(1) });
    if (key) localStorage.setItem("key", key);
    location.replace("/");
  }),

  problem() {
    if (!main().hasAttribute("data-down")) return;
    setInterval(async () => {
      const reply = await fetch(location.pathname, { method: "HEAD" }).catch(() => null);
      if (reply && reply.status < 500) location.reload();
    }, retryDelay);
  },
};

one("#sign-out")?.addEventListener("click", () => post("/sign-out").then(() => location.assign("/"), () => setOffline(true)));
views[document.body.dataset.view]();

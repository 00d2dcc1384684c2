// Keeps a page current and follows its logs. The server writes all HTML, and every link and form
// works without this.

/** Of one running step, in characters. Older lines leave the page. */
const MOST_OF_LOG = 400_000;

/** The folds that the reader has opened or closed, which then stay so. */
const chosen = new WeakSet();

/** The logs that were followed to their step's end. They have more than the server's excerpt. */
const completed = new WeakSet();

/** @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  // A fold's id is inside it, so that a link opens it.
  const id = node.id || (node.matches('details') && node.querySelector(':scope > [id]')?.id);
  const marks = ['action', 'data-begin', 'data-key'].map((name) => node.getAttribute(name));
  return [node.nodeName, id, ...marks].join();
}

/**
 * Whether a log stays as the reader has it. One whose step has ended is told where it ends, unless
 * it has run on into the next step's output, or nobody is looking at it.
 * @param {Element} old
 * @param {Element} fresh
 */
function keepsLog(old, fresh) {
  if (!old.hasAttribute('data-follow')) return completed.has(old);
  const end = fresh.getAttribute('data-end');
  if (end === null) return true;
  if (Number(old.getAttribute('data-offset')) > Number(end)) return false;
  if (old.closest('details:not([open])')) return false;
  old.setAttribute('data-end', end);
  return true;
}

/**
 * Makes `old` like `fresh`, in place, so that scrolling, selection and focus stay.
 * @param {Node} old
 * @param {Node} fresh
 */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (keepsLog(old, fresh) || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    // Only the reader closes a fold, who may be in the middle of it.
    if (name === 'open' && (value === null || chosen.has(old))) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = [...old.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const key = keyOf(child);
    const at = spare.findIndex((each) => keyOf(each) === key);
    if (at < 0) return child;
    const [kept] = spare.splice(at, 1);
    patch(kept, child);
    return kept;
  });
  for (const each of spare) each.remove();
  children.forEach((child, at) => {
    if (old.childNodes[at] !== child) old.insertBefore(child, old.childNodes[at] ?? null);
  });
}

/** Opens and shows what the address names after its `#`. */
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  let fold = target?.closest('details');
  for (; fold; fold = fold.parentElement?.closest('details')) {
    fold.open = true;
    chosen.add(fold);
  }
  target?.scrollIntoView();
}

/** @param {string} stamp The server answers 204 if the page still has it. */
async function refresh(stamp) {
  const headers = {'Accept': 'text/html', 'Heddle-Stamp': stamp};
  const response = await fetch(location.href, {headers});
  if (response.redirected) {
    delete document.body.dataset.refresh;
    location.replace(response.url);
    return;
  }
  if (response.status === 204) return;
  if (response.status >= 500) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  patch(document.head, fresh.head);
  patch(document.body, fresh.body);
}

/** @param {HTMLElement} log */
async function follow(log) {
  const lines = log.firstElementChild;
  if (!lines || log.closest('details:not([open])')) return;
  const {follow: address, offset, end, step} = log.dataset;
  const limits = `${end ? `&end=${end}` : ''}${step ? `&step=${step}` : ''}`;
  const response = await fetch(`${address}?offset=${offset}${limits}`);
  if (!response.ok) return;
  /** @type {{offset: number, html: string}} */
  const more = await response.json();
  log.dataset.offset = String(more.offset);
  if (end) {
    delete log.dataset.follow;
    completed.add(log);
  }
  const unfinished = lines.querySelector(':scope > .unfinished');
  if (!more.html || more.html === unfinished?.outerHTML) return;
  // The log is laid out from its end, where scrollTop is 0. A reader further up stays there.
  const height = log.scrollHeight;
  const top = log.scrollTop;
  unfinished?.remove();
  lines.insertAdjacentHTML('beforeend', more.html);
  if (top < -2) log.scrollTop = top - (log.scrollHeight - height);
  let size = lines.textContent?.length ?? 0;
  while (size > MOST_OF_LOG && lines.firstChild && lines.firstChild !== lines.lastChild) {
    size -= lines.firstChild.textContent?.length ?? 0;
    lines.firstChild.remove();
    lines.classList.add('shortened');
  }
}

async function keepCurrent() {
  if ('recheck' in document.body.dataset) await refresh('').catch(() => {});
  reveal();
  let due = 0;
  while (document.body.dataset.refresh) {
    await new Promise((wake) => setTimeout(wake, 1000 * Number(document.body.dataset.refresh)));
    if (document.hidden) continue;
    try {
      // A large page is fetched less often, so that it takes a tenth of the time at most.
      const began = performance.now();
      if (began >= due) {
        await refresh(document.body.dataset.stamp ?? '');
        due = began + Math.min(10 * (performance.now() - began), 15_000);
      }
      for (const log of document.querySelectorAll('[data-follow]')) {
        if (log instanceof HTMLElement) await follow(log);
      }
      document.documentElement.classList.remove('is-offline');
    } catch {
      document.documentElement.classList.add('is-offline');
    }
  }
}

addEventListener('click', ({target}) => {
  const fold = target instanceof Element && target.closest('summary')?.parentElement;
  if (fold) chosen.add(fold);
});

/**
 * Gives a dispatch form the inputs of the branch or tag in its field. What was typed stays.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} field
 */
async function loadInputs(form, field) {
  const ref = field.value;
  const query = new URLSearchParams({repository: form.dataset.repository ?? '', ref});
  const response = await fetch(`/dispatch?${query}`, {headers: {'Accept': 'text/html'}});
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  const fresh = page.getElementById(form.id);
  if (fresh && field.value === ref) patch(form, fresh);
}

addEventListener('change', ({target}) => {
  // If this fails, the server shows the right inputs when the form is sent.
  if (target instanceof HTMLInputElement && target.name === 'ref' && target.form)
    loadInputs(target.form, target).catch(() => {});
});

// A second click would start a second run.
let isSending = false;
addEventListener('pageshow', () => (isSending = false));
addEventListener('submit', (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  if (isSending || (form.dataset.question && !confirm(form.dataset.question))) {
    event.preventDefault();
    return;
  }
  isSending = true;
  setTimeout(() => (isSending = false), 5000);
  // The browser carries it over to the page that it is sent on to.
  if (form.matches('.sign-in')) form.action = `/sign-in${location.hash}`;
});

addEventListener('hashchange', reveal);
keepCurrent();

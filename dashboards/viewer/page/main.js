// Opens the view that the address names, and keeps it and the sidebar up to date.

import { hideTooltip, repaintAll } from './canvas/surface.js';
import { get, isReport, Missing } from './data.js';
import { attrs, el, find, patch } from './dom.js';
import { clock, duration, fullTime } from './format.js';
import { empty, link, stateOf, workloadURL } from './parts.js';
import { overviewView } from './views/overview.js';
import { stallView } from './views/stall.js';
import { workloadView } from './views/workload.js';

const UPDATE_MS = 1000;
const main = find('main');

/** @type {import('./parts.js').View | null} */
let view = null;
/** @type {string | undefined} The workload that the address names. */
let current;
/** Counts the addresses opened, so that an answer for an earlier one is dropped. */
let visit = 0;
/** @type {string | undefined} */
let lastHeard;

function route() {
  current = undefined;
  const [path, query] = location.hash.replace(/^#\/?/, '').split('?');
  if (path === '') return overviewView();
  let segments;
  try {
    segments = path.split('/').map(decodeURIComponent);
  } catch {
    return null;
  }
  const [root, name, tab = '', id] = segments;
  if (root !== 'workloads' || !name) return null;
  current = name;
  return tab === 'stalls' && id ? stallView(name, id) : workloadView(name, tab, new URLSearchParams(query));
}

function open() {
  view = route();
  hideTooltip();
  document.title = view ? `${view.title} · loopscope` : 'loopscope';
  void update(++visit);
}

/** @param {number} mine */
async function update(mine) {
  if (mine !== visit) return;
  if (!document.hidden || !lastHeard || isReport || !view?.element.isConnected) {
    try {
      /** @type {Overview} */
      const overview = await get(['workloads']);
      drawSidebar(overview);
      const content = await updateView(overview);
      if (mine !== visit) return;
      show(content);
      drawStatus(overview);
    } catch (error) {
      drawLost(/** @type {Error} */ (error));
    }
  }
  if (!isReport) setTimeout(update, UPDATE_MS, mine);
}

const missing = el('div.card');

/** @param {Overview} overview */
async function updateView(overview) {
  const mine = view;
  try {
    if (!mine) throw new Missing('the viewer has no page at this address');
    if (current && !overview.workloads.some((w) => w.name === current)) {
      throw new Missing(`there is no workload "${current}"`);
    }
    await mine.update(overview);
    return mine.element;
  } catch (error) {
    if (!(error instanceof Missing)) throw error;
    const back = current && overview.workloads.some((w) => w.name === current) && workloadURL(current, 'stalls');
    const reason = `${error.message[0].toUpperCase()}${error.message.slice(1)}. `;
    patch(missing, empty('Not found', reason, link('a', back || '#/', back ? 'See its stalls' : 'See all workloads')));
    return missing;
  }
}

/** @param {HTMLElement} content */
function show(content) {
  if (content.isConnected) return;
  const first = !main.hasChildNodes();
  main.replaceChildren(content);
  scrollTo(0, 0);
  // Someone who is stepping through the tabs or the sidebar keeps their place.
  if (first || find('#workloads').contains(document.activeElement)) return;
  /** @type {HTMLElement} */ (main.querySelector('.tabs [aria-current]') ?? main).focus({ preventScroll: true });
}

/** @param {Overview} overview */
function drawSidebar({ workloads }) {
  patch(
    find('#workloads'),
    attrs(link('a', '#/', 'Overview'), { 'aria-current': current === undefined && 'page' }),
    workloads.length > 0 && el('h2', 'Workloads', el('span', 'lag p99')),
    workloads.map((w) => {
      const state = stateOf(w);
      const dot = attrs(el(`span.dot.${state.look}`), { role: 'img', 'aria-label': state.text, title: state.text });
      const lag = el('span.figure', w.up || isReport ? duration(w.lag_p99_ms) : 'down');
      const item = link('a', workloadURL(w.name), dot, el('span.name', w.name), lag);
      return attrs(item, { 'aria-current': w.name === current && 'page' });
    }),
  );
}

/** @param {Overview} overview */
function drawStatus(overview) {
  lastHeard = overview.now;
  document.body.classList.remove('lost');
  patch(find('#notice'));
  const status = isReport ? [`Report of ${fullTime(overview.now)}`] : [el('span.dot.good'), 'Live'];
  patch(attrs(find('#status'), { title: `loopscope ${overview.version}` }), status);
}

/** @param {Error} error */
function drawLost(error) {
  document.body.classList.add('lost');
  patch(find('#status'), el('span.dot.bad'), 'Disconnected');
  patch(
    find('#notice'),
    el('strong', isReport ? 'This report cannot be read' : 'Cannot reach the agent'),
    ` (${error.message}). `,
    !isReport && 'Check that it is running, and any port-forward too. Trying again every second.',
    lastHeard && !isReport && ` What you see is from ${clock(lastHeard)}.`,
  );
}

function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @type {string | null} */
  let chosen = null;
  /** @param {(storage: Storage) => void} use */
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // A browser may deny storage, as to a report in a preview pane. The choice then lasts for the visit.
    }
  };
  const isDark = () => (chosen ? chosen === 'dark' : system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    find('#theme').textContent = isDark() ? 'Light theme' : 'Dark theme';
    repaintAll();
  };
  withStorage((storage) => (chosen = storage.getItem('loopscope.theme')));
  system.addEventListener('change', apply);
  find('#theme').addEventListener('click', () => {
    const next = (chosen = isDark() ? 'light' : 'dark');
    withStorage((storage) => storage.setItem('loopscope.theme', next));
    apply();
  });
  apply();
}

setUpTheme();
find('#skip').addEventListener('click', () => main.focus());
addEventListener('hashchange', open);
open();

// The flame graph's card, and the table of hot lines that says the same in words.

import { attrs, el, patch } from '../dom.js';
import { duration, fullPlace, percent, shortPlace } from '../format.js';
import { card, empty, meter, siteLabel, table } from '../parts.js';
import { buildTree, hotLines } from './frames.js';
import { factSheet, showTooltip, Surface } from './surface.js';

/** @typedef {import('./frames.js').Frame} Frame */

const [ROW, MARGIN] = [24, 16];
const MAX_LINES = 25;
const HELP = 'Callers are on top, and width is time. Click to zoom. Keys: arrows select, Enter zooms, 0 resets.';

export class FlameGraph {
  #surface = new Surface('Flame graph', () => this.#paint());
  #search = /** @type {HTMLInputElement} */ (
    attrs(el('input'), { type: 'search', placeholder: 'Find a function or file', 'aria-label': 'Find in the graph' })
  );
  #selection = attrs(el('footer'), { 'aria-live': 'polite' });
  #nothing = el('div');
  #root = buildTree({ started_at: '', length_ms: 0, sites: [], samples: [] }).root;
  /** The frame that fills the width. */
  #zoomed = this.#root;
  /** @type {Frame | undefined} */
  #selected;
  /** @type {Site | undefined} */
  #culprit;
  lines = el('div');

  /** @param {import('../dom.js').Child[]} actions */
  constructor(actions) {
    const { canvas } = this.#surface;
    attrs(canvas, { tabindex: '0', role: 'application', id: 'flame', 'aria-description': HELP });
    this.body = el('div', canvas, this.#selection);
    this.element = card('Flame graph', [this.#search, ...actions], this.body, this.#nothing);
    this.#search.addEventListener('input', () => this.#surface.repaint());
    canvas.addEventListener('pointermove', (event) => {
      const frame = this.#frameAt(event);
      showTooltip(event, frame && this.#describe(frame));
    });
    canvas.addEventListener('click', (event) => {
      const frame = this.#frameAt(event);
      this.#zoomed = frame ?? this.#root;
      this.#select(frame);
    });
    canvas.addEventListener('keydown', (event) => this.#key(event));
  }

  /**
   * @param {Flame | null} flame
   * @param {Site} [culprit]
   */
  show(flame, culprit) {
    const samples = flame?.samples.length ?? 0;
    this.body.hidden = this.#search.hidden = samples === 0;
    const reason = flame ? 'The loop was not seen at work in this period.' : 'Only some stalls keep theirs.';
    patch(this.#nothing, samples === 0 && empty('No samples', reason));
    if (!flame || samples === 0) return patch(this.lines);

    const { root, depth } = buildTree(flame);
    this.#root = this.#zoomed = root;
    this.#culprit = culprit;
    this.#surface.resize((depth + 1) * ROW + 12);
    this.#select(undefined);
    const rows = hotLines(flame)
      .slice(0, MAX_LINES)
      .map(({ site, self, total }) => [
        siteLabel(site, '(runtime)'),
        meter(self / root.total, percent(self / root.total)),
        duration(self),
        duration(total),
      ]);
    const head = ['Line', '>Share', '>Own time', '>With its calls'];
    patch(this.lines, card('Hot lines', "Time in a built-in counts as its caller's", table(head, rows)));
  }

  /** @param {Frame} frame */
  #describe(frame) {
    return factSheet(frame.name, [
      ['Total', `${duration(frame.total)} (${percent(frame.total / this.#root.total)})`],
      ['Own time', duration(frame.self)],
      ['Hottest line', frame.site && fullPlace(frame.site)],
    ]);
  }

  /** @param {Frame | undefined} frame */
  #select(frame) {
    this.#selected = frame;
    patch(this.#selection, frame ? this.#describe(frame) : el('span.muted', HELP));
    this.#surface.repaint();
  }

  /** @param {number} time */
  #x(time) {
    const share = Math.min(Math.max((time - this.#zoomed.start) / this.#zoomed.total, 0), 1);
    return MARGIN + share * (this.#surface.width - 2 * MARGIN);
  }

  /** @param {MouseEvent} event */
  #frameAt({ offsetX: x, offsetY: y }) {
    /** @type {Frame | undefined} */
    let frame = this.#root;
    while (frame && frame.depth < Math.floor(y / ROW)) {
      frame = frame.children.find((child) => x >= this.#x(child.start) && x < this.#x(child.start + child.total));
    }
    return frame;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const frame = this.#selected ?? this.#zoomed;
    const siblings = frame.parent?.children ?? [];
    /** @type {Record<string, Frame | null | undefined>} */
    const targets = {
      ArrowUp: frame.parent,
      ArrowDown: frame.children[0],
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
      Enter: frame,
      Escape: this.#root,
      0: this.#root,
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    const target = targets[event.key] ?? frame;
    if (!event.key.startsWith('Arrow') || target.depth <= this.#zoomed.depth) this.#zoomed = target;
    this.#select(target);
  }

  #paint() {
    if (this.#root.total > 0) this.#paintFrame(this.#root, this.#search.value.toLowerCase());
  }

  /**
   * @param {Frame} frame
   * @param {string} search
   */
  #paintFrame(frame, search) {
    const left = this.#x(frame.start);
    const width = this.#x(frame.start + frame.total) - left;
    if (width < 0.5) return;
    const { site, name } = frame;
    const y = frame.depth * ROW + 1;
    const faded = search !== '' && !`${name} ${site?.file ?? ''}`.toLowerCase().includes(search);
    const color = faded || !site ? 'tick' : this.#colorOf(site);
    this.#surface.box(color, left, y, Math.max(width - 1, 0.5), ROW - 2);
    if (width > 36) {
      const label = `${name}${site ? `  ${shortPlace(site)}` : ''} · ${duration(frame.total)}`;
      const ink = { tick: 'text', danger: 'on-danger' }[color] ?? 'on-span';
      this.#surface.text(label, ink, left + 6, y + ROW / 2 - 1, width - 12);
    }
    if (frame === this.#selected) this.#surface.outline(left, y, width - 1, ROW - 2);
    for (const child of frame.children) this.#paintFrame(child, search);
  }

  /**
   * The program's own functions are warm and those of its packages cool. A function keeps its shade.
   * @param {Site} site
   * @returns {string}
   */
  #colorOf(site) {
    const culprit = this.#culprit;
    if (culprit && site.file === culprit.file && site.function === culprit.function) {
      if (site.function || site.line === culprit.line) return 'danger';
    }
    const shade = [...site.function].reduce((sum, c) => sum + c.charCodeAt(0), 0) % 3;
    return `${site.file.includes('node_modules/') ? 'package' : 'flame'}-${shade}`;
  }
}

'use strict';
// Where inspect breaks lines: all on one, in aligned columns, or one entry to a line.

const { displayWidth, stripEscapes } = require('./text.js');

/**
 * @typedef {object} Block An object whose entries have been turned into text.
 * @property {string} base What stands for the object itself, such as "[Function: f]".
 * @property {string} open
 * @property {string} close
 * @property {string[]} entries
 * @property {any} [list] The array that the entries came from.
 * @property {number} height How far below it the last object shown lies.
 */

const MIN_ENTRIES_FOR_COLUMNS = 7;
const MAX_COLUMNS = 15;
const GAP = ', '.length;
/** How much taller than wide a character is. The columns aim at a square. */
const CHARACTER_ASPECT = 2.5;

/**
 * Sets many short entries in columns, and returns the rows; or the entries, if that would not help.
 * @type {(block: Block, options: any, indent: number) => string[]}
 */
function toRows({ entries, list }, options, indent) {
  const truncated = entries.length > options.maxArrayLength;
  const cells = truncated ? entries.slice(0, -1) : entries;
  const widths = cells.map(displayWidth);
  const total = widths.reduce((sum, width) => sum + width + GAP, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0) + GAP;
  const evenEnough = total / widest > 5 || widest - GAP <= 6;
  if (widest * 3 + indent >= options.breakLength || !evenEnough) return entries;

  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const count = Math.min(
    Math.round(Math.sqrt(CHARACTER_ASPECT * typical * cells.length) / typical),
    Math.floor((options.breakLength - indent) / widest),
    options.compact * 4,
    MAX_COLUMNS,
  );
  if (count <= 1) return entries;

  const columnWidths = new Array(count).fill(0);
  widths.forEach((width, i) => (columnWidths[i % count] = Math.max(columnWidths[i % count], width)));
  const numeric = entries.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');
  const rows = [];
  for (let start = 0; start < cells.length; start += count) {
    const row = cells.slice(start, start + count).map((cell, column, all) => {
      const padding = ' '.repeat(columnWidths[column] - widths[start + column]);
      if (column === all.length - 1) return numeric ? padding + cell : cell;
      return numeric ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    });
    rows.push(row.join(''));
  }
  return truncated ? [...rows, entries[entries.length - 1]] : rows;
}

/** @type {(block: Block, options: any, margin: number) => boolean} */
function fits({ entries, base }, options, margin) {
  let length = entries.length + margin;
  for (const entry of entries) length += (options.colors ? stripEscapes(entry) : entry).length;
  return length <= options.breakLength && !base.includes('\n');
}

/** @type {(block: Block, options: any, indent: number) => string} */
function layOut(block, options, indent) {
  const { base, open, close, entries } = block;
  const { compact } = options;
  const newline = `\n${' '.repeat(indent)}`;
  if (compact === true) {
    const head = base ? `${open} ${base}` : open;
    if (entries.length * 2 <= options.breakLength && fits(block, options, 0))
      return `${head} ${entries.join(', ')} ${close}`;
    return `${head}${head.length === 1 ? ' ' : `${newline}  `}${entries.join(`,${newline}  `)} ${close}`;
  }
  const head = base ? `${base} ${open}` : open;
  let rows = entries;
  if (compact >= 1) {
    if (block.list && entries.length >= MIN_ENTRIES_FOR_COLUMNS) rows = toRows(block, options, indent);
    const margin = entries.length + indent + open.length + base.length + 10;
    if (rows === entries && block.height < compact && fits(block, options, margin)) {
      const line = entries.join(', ');
      if (!line.includes('\n')) return `${head} ${line} ${close}`;
    }
  }
  return `${head}${newline}  ${rows.join(`,${newline}  `)}${newline}${close}`;
}

module.exports = { layOut };

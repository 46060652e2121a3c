'use strict';

const { inspect } = require('../util/inspect.js');
const { displayWidth } = require('../util/text.js');

/** @typedef {[heading: string, cells: string[]]} Column */

/** @type {(data: any, only: string[] | undefined, show: (value: unknown) => string) => Column[]} */
function columnsOf(data, only, show) {
  if (data instanceof Map || data instanceof Set) {
    /** @type {Column[]} */
    const keys = data instanceof Map ? [['Key', [...data.keys()].map(show)]] : [];
    const values = [...data.values()].map(show);
    return [['(iteration index)', values.map((_, row) => show(row))], ...keys, ['Values', values]];
  }
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const fields = Object.create(null);
  /** @type {string[]} */
  const values = [];
  index.forEach((key, row) => {
    const item = data[key];
    const isPrimitive = Object(item) !== item;
    if (isPrimitive && !only) values[row] = show(item);
    for (const field of only ?? (isPrimitive ? [] : Object.keys(item))) {
      (fields[field] ??= [])[row] = !isPrimitive && Object.hasOwn(item, field) ? show(item[field]) : '';
    }
  });
  /** @type {Column[]} */
  const columns = [['(index)', index], ...Object.entries(fields)];
  if (values.length > 0) columns.push(['Values', values]);
  return columns;
}

/** @type {(data: object, only: string[] | undefined, options: object) => string} */
function renderTable(data, only, options) {
  const columns = columnsOf(data, only, (value) => {
    const isWide = typeof value === 'object' && !Array.isArray(value) && Object.keys(value ?? {}).length > 2;
    return inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
  });
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((width, cell) => Math.max(width, displayWidth(cell)), displayWidth(heading)),
  );
  /** @param {string} corners */
  const rule = (corners) => corners[0] + widths.map((width) => '─'.repeat(width + 2)).join(corners[1]) + corners[2];
  /** @param {string[]} cells */
  const line = (cells) =>
    `│ ${cells.map((cell, i) => cell + ' '.repeat(widths[i] - displayWidth(cell))).join(' │ ')} │`;
  const rows = columns[0][1].map((_, row) => line(columns.map(([, cells]) => cells[row] ?? '')));
  return [rule('┌┬┐'), line(columns.map(([heading]) => heading)), rule('├┼┤'), ...rows, rule('└┴┘')].join('\n');
}

module.exports = { renderTable };

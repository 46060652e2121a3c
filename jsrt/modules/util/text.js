'use strict';
// Text for terminals: colours, widths and quoting.
/* eslint-disable no-control-regex -- control characters are what this file looks for */

/** The codes that turn each style on and off. @type {Record<string, number[]>} */
const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
});
['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].forEach((name, index) => {
  const bright = index === 0 ? 'gray' : `${name}Bright`;
  /** @param {string} color */
  const background = (color) => `bg${color[0].toUpperCase()}${color.slice(1)}`;
  colors[name] = [30 + index, 39];
  colors[background(name)] = [40 + index, 49];
  colors[bright] = [90 + index, 39];
  colors[background(bright)] = [100 + index, 49];
});
Object.assign(colors, { grey: colors.gray, blackBright: colors.gray, bgGrey: colors.bgGray, faint: colors.dim });

/** @type {(text: string, codes: number[]) => string} */
const paint = (text, [on, off]) => `\x1b[${on}m${text}\x1b[${off}m`;

/**
 * Removes a terminal's control sequences and operating system commands.
 * @param {string} text
 */
function stripEscapes(text) {
  if (!text.includes('\x1b') && !text.includes('\x9b')) return text;
  return text.replace(
    /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g,
    '',
  );
}

/** @type {(text: string) => number} */
const displayWidth = (text) => binding('util').displayWidth(stripEscapes(text));

/** @type {Record<string, string>} */
const ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\', "'": "\\'" };

/** Anything but printable ASCII that needs no escape. */
const NOT_PLAIN = /[^ -&(-[\]-~]/;

/** @param {string} char */
const escapeChar = (char) => ESCAPES[char] ?? `\\x${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/**
 * JSON escapes half a surrogate pair as Node does, and leaves a whole one alone.
 * @param {string} char
 */
const escapeSurrogate = (char) => (char >= '\ud800' ? JSON.stringify(char).slice(1, -1) : char);

/**
 * Writes a string as a literal, in whichever quotes need no escaping.
 * @param {string} text
 */
function quote(text) {
  if (!NOT_PLAIN.test(text)) return `'${text}'`;
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!text.includes('`') && !text.includes('${')) mark = '`';
  }
  const body = text.replace(mark === "'" ? /[\x00-\x1f'\\\x7f-\x9f]/g : /[\x00-\x1f\\\x7f-\x9f]/g, escapeChar);
  return mark + Array.from(body, escapeSurrogate).join('') + mark;
}

/** @type {(n: number | bigint, separators?: boolean) => string} */
function numberText(n, separators) {
  if (Object.is(n, -0)) return '-0';
  let text = String(n);
  if (separators && !text.includes('e')) {
    const [whole, fraction] = text.split('.');
    text = whole.replace(/\B(?=(\d{3})+$)/g, '_') + (fraction ? `.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}` : '');
  }
  return typeof n === 'bigint' ? `${text}n` : text;
}

module.exports = { colors, displayWidth, numberText, paint, quote, stripEscapes };

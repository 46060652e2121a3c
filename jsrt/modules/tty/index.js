'use strict';

const { unsupported } = require('../internal/errors.js');
const { validateInteger } = require('../internal/validate.js');

/** @param {unknown} fd */
function isatty(fd) {
  return typeof fd === 'number' && fd === (fd | 0) && fd >= 0 && binding('os').isatty(fd);
}

/** Bits of colour, by the value of FORCE_COLOR. @type {Record<string, number>} */
const FORCED_DEPTHS = { '': 4, true: 4, 1: 4, 2: 8, 3: 24 };

function getColorDepth(env = process.env) {
  const { COLORTERM, FORCE_COLOR, NO_COLOR, NODE_DISABLE_COLORS, TERM = '', TMUX } = env;
  if (FORCE_COLOR !== undefined) return FORCED_DEPTHS[FORCE_COLOR] ?? 1;
  if (NO_COLOR || NODE_DISABLE_COLORS || TERM === 'dumb') return 1;
  if (TMUX || COLORTERM === 'truecolor' || COLORTERM === '24bit') return 24;
  if (TERM.startsWith('xterm-256')) return 8;
  return COLORTERM || /ansi|color|linux|^(rxvt|screen|vt100|vt220|xterm)/.test(TERM) ? 4 : 1;
}

/** @param {any} [count] @param {NodeJS.ProcessEnv} [env] */
function hasColors(count = 16, env) {
  if (typeof count === 'object') [count, env] = [16, count];
  validateInteger(count, 'count', 2);
  return count <= 2 ** getColorDepth(env);
}

/** Its methods are those of process.stdout and process.stderr on a terminal. No other terminal can be opened. */
class WriteStream {
  constructor() {
    throw unsupported('Making a tty.WriteStream');
  }
}
WriteStream.prototype.getColorDepth = getColorDepth;
WriteStream.prototype.hasColors = hasColors;

class ReadStream {
  constructor() {
    throw unsupported('Making a tty.ReadStream');
  }
}

module.exports = { ReadStream, WriteStream, isatty };

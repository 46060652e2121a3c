const tty = require('tty');
const { show } = require('../outcome.js');

const { getColorDepth, hasColors } = tty.WriteStream.prototype;
const environments = [
  {},
  { TERM: 'dumb' },
  { TERM: 'xterm' },
  { TERM: 'xterm-256color' },
  { TERM: 'xterm', NO_COLOR: '1' },
  { COLORTERM: 'truecolor' },
  ...['', '0', '1', '2', '3'].map((level) => ({ FORCE_COLOR: level })),
];
show(
  () => [1, -1, 1.5, '1', undefined, 9999].map((fd) => tty.isatty(fd)),
  ...environments.map((env) => () => [getColorDepth(env), hasColors(env), hasColors(256, env)]),
);

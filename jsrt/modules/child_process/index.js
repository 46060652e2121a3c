'use strict';

const { unsupported } = require('../internal/errors.js');
const { defineLazy } = require('../internal/lazy.js');

module.exports = {
  ...require('./blocking.js'),
  fork() {
    throw unsupported('child_process.fork');
  },
};
defineLazy(module.exports, ['ChildProcess', 'spawn'], () => require('./child.js'));
defineLazy(module.exports, ['exec', 'execFile'], () => require('./exec.js'));

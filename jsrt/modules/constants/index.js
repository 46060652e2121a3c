'use strict';
// Node keeps this flat list for old packages, such as graceful-fs.

const { errno, priority, signals } = require('../os/index.js').constants;

module.exports = { ...errno, ...priority, ...signals, ...binding('fs').constants };

module.exports = Object.defineProperty(binding('timers'), 'promises', {
  get: () => require('./promises.js'),
  enumerable: true,
  configurable: true,
});

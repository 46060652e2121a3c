const util = require('util');
const { scenario } = require('../scenario.js');

scenario('promisify', async (log) => {
  const add = (a, b, done) => done(a < 0 ? new Error('negative') : null, a + b);
  const promised = util.promisify(add);
  log(promised.name, util.promisify(promised) === promised, await promised(1, 2));
  log(util.promisify(Object.assign(() => {}, { [util.promisify.custom]: add })) === add);
  log.attempt(() => util.promisify('x'));
  await promised(-1, 0);
});
scenario('callbackify', (log) => {
  const echo = util.callbackify(async function echo(value) {
    return value || Promise.reject(value);
  });
  echo(1, log);
  echo(0, (error) => log(error, error.reason));
  log(echo.name, echo.length);
  log.attempt(() => echo(1));
});
scenario('inherits', (log) => {
  function Child() {}
  util.inherits(Child, Map);
  log(Child.super_ === Map, new Child() instanceof Map);
  log.attempt(() => util.inherits(Child));
  log.attempt(() => util.inherits(Child, {}));
});
scenario('deprecate', (log) => {
  process.on('warning', log);
  const old = util.deprecate((n) => n + 1, 'old', 'DEP_X');
  log(old(1), old(2), old.length, util.deprecate(String, 'again', 'DEP_X')(3), util.debuglog('nothing').enabled);
});
scenario('text', (log) => {
  const styled = util.styleText(['bold', 'red'], 'a', { validateStream: false });
  log([styled, util.stripVTControlCharacters(styled), util.styleText('red', 'b'), util.toUSVString('a\ud800')]);
});
scenario('system', function here(log) {
  log([-2, -11, -111, -9999].map((errno) => util.getSystemErrorName(errno)));
  const [site] = util.getCallSites(1);
  log(site.functionName, site.scriptName === __filename, site.lineNumber);
});
scenario('types', (log) => {
  const samples = [new Map(), new Set(), new WeakMap(), new WeakSet(), new Date(), /a/, new Error(), Promise.resolve()];
  samples.push(new Proxy({}, {}), new ArrayBuffer(1), new DataView(new ArrayBuffer(1)), Buffer.alloc(1), new Float32Array());
  samples.push(async () => {}, function* () {}, (function* () {})(), new Map().keys(), new Set().keys(), [], null, 1);
  samples.push(...[1, 'a', true, 1n, Symbol()].map(Object), Object.create(Map.prototype), Object.create(Error.prototype));
  const names = Object.keys(util.types).sort();
  for (const sample of samples) log(names.filter((name) => util.types[name](sample)));
});
scenario('parseArgs', (log) => {
  const options = { all: { type: 'boolean', short: 'a' }, file: { type: 'string', short: 'f', multiple: true } };
  options.level = { type: 'string', default: 'low' };
  const lines = ['-af x --file=y -fz rest -- -a', '--no-all', '--file', '--all=1', '--file -a', '--other', '-'];
  for (const line of lines) {
    for (const mode of [{ allowPositionals: true, allowNegative: true }, { strict: false, tokens: true }, {}]) {
      try {
        log(util.parseArgs({ args: line.split(' '), options, ...mode }));
      } catch (error) {
        log(error.code);
      }
    }
  }
});

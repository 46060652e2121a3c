const dns = require('dns');
const { promisify } = require('util');
const { run, show, throws } = require('../net/support/scenario.js');

run({
  async lookup() {
    show(await new Promise((resolve) => dns.lookup('localhost', 4, (...outcome) => resolve(outcome))));
    show(await promisify(dns.lookup)('localhost', { family: 'IPv4' }));
    show((await require('dns/promises').lookup('localhost', { all: true, order: 'ipv4first' }))[0]);
    show(await dns.promises.lookup('::1'), await dns.promises.lookup('127.0.0.1', { all: true }));
  },
  arguments() {
    for (const options of [5, 'x', { hints: 1 }, { all: 1 }, { order: 'x' }, { family: 5 }]) {
      throws(() => dns.lookup('localhost', options, () => {}));
    }
    throws(() => dns.lookup(1, () => {}));
    throws(() => dns.lookup('localhost'));
  },
});

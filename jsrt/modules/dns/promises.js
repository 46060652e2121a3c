'use strict';
// The dns/promises module.

const dns = require('./index.js');

/** @type {Record<string, any>} */
const promises = {};
for (const name of Object.keys(dns)) if (name !== 'promises') promises[name] = dns[name];

/** @type {(hostname: string, options?: any) => Promise<any>} */
promises.lookup = function lookup(hostname, options) {
  /** @type {(error: Error | null, address: any, family: number) => void} */
  let settle;
  const result = new Promise((resolve, reject) => {
    settle = (error, address, family) =>
      error ? reject(error) : resolve(options?.all ? address : { address, family });
  });
  // Outside the promise, because a bad argument throws rather than rejects.
  dns.lookup(hostname, options, (/** @type {Parameters<typeof settle>} */ ...outcome) => settle(...outcome));
  return result;
};

module.exports = promises;

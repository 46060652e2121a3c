'use strict';
// net.BlockList and net.SocketAddress.

const { invalidArgType, invalidArgValue } = require('../internal/errors.js');
const { validateInteger, validateObject, validateString } = require('../internal/validate.js');
const { validatePort } = require('./errors.js');

const native = binding('net');

const RULE = /^(Address|Range|Subnet): (IPv[46]) ([\da-fA-F:.]+)(?:[-/]([\da-fA-F:.]+))?$/;

/** @type {(family: any, name: string) => string} */
function validateFamily(family, name) {
  const lower = typeof family === 'string' ? family.toLowerCase() : family;
  if (lower !== 'ipv4' && lower !== 'ipv6') throw invalidArgValue(name, family);
  return lower;
}

class SocketAddress {
  /** @param {any} [options] */
  constructor(options = {}) {
    validateObject(options, 'options');
    this.family = validateFamily(options.family === undefined ? 'ipv4' : options.family, 'options.family');
    const { address = this.family === 'ipv4' ? '127.0.0.1' : '::', port = 0, flowlabel = 0 } = options;
    validateString(address, 'options.address');
    validateInteger(flowlabel, 'options.flowlabel', 0, 2 ** 32 - 1);
    this.port = validatePort(port, 'options.port');
    if (`ipv${native.ipVersion(address)}` !== this.family) {
      throw Object.assign(new Error('Invalid socket address'), { code: 'ERR_INVALID_ADDRESS' });
    }
    /** @type {string} */
    this.address = address;
    this.flowlabel = flowlabel;
  }

  toJSON() {
    return { address: this.address, port: this.port, family: this.family, flowlabel: this.flowlabel };
  }

  /** @param {unknown} value */
  static isSocketAddress(value) {
    return value instanceof SocketAddress;
  }

  /** @param {string} input */
  static parse(input) {
    validateString(input, 'input');
    if (!URL.canParse(`x://${input}`)) return undefined;
    const { hostname, port } = new URL(`x://${input}`);
    const address = hostname.replace(/^\[|\]$/g, '');
    const version = native.ipVersion(address);
    return version ? new SocketAddress({ address, port: Number(port), family: `ipv${version}` }) : undefined;
  }
}

/** @type {(address: any, family: any, name: string) => SocketAddress} */
function toAddress(address, family, name) {
  if (address instanceof SocketAddress) return address;
  validateString(address, name);
  validateString(family, 'family');
  return new SocketAddress({ address, family });
}

/** @param {string} address An IPv4 address counts as the IPv6 address that maps it. */
const toNumber = (address) => BigInt(`0x${native.ipHex(address)}`);

/** @param {SocketAddress} address */
const describe = ({ family, address }) => `${family.replace('ip', 'IP')} ${address}`;

class BlockList {
  /** @type {{text: string, first: bigint, last: bigint}[]} */
  #rules = [];

  /** @param {unknown} value */
  static isBlockList(value) {
    return value instanceof BlockList;
  }

  /** @param {unknown} address */
  addAddress(address, family = 'ipv4') {
    const one = toAddress(address, family, 'address');
    const first = toNumber(one.address);
    this.#rules.unshift({ text: `Address: ${describe(one)}`, first, last: first });
  }

  /** @param {unknown} start @param {unknown} end */
  addRange(start, end, family = 'ipv4') {
    const [from, to] = [toAddress(start, family, 'start'), toAddress(end, family, 'end')];
    const [first, last] = [toNumber(from.address), toNumber(to.address)];
    if (first > last) throw invalidArgValue('start', from, 'must come before end');
    this.#rules.unshift({ text: `Range: ${describe(from)}-${to.address}`, first, last });
  }

  /** @param {unknown} network @param {number} prefix */
  addSubnet(network, prefix, family = 'ipv4') {
    const base = toAddress(network, family, 'network');
    const bits = base.family === 'ipv4' ? 32 : 128;
    validateInteger(prefix, 'prefix', 0, bits);
    const hosts = (1n << BigInt(bits - prefix)) - 1n;
    const last = toNumber(base.address) | hosts;
    this.#rules.unshift({ text: `Subnet: ${describe(base)}/${prefix}`, first: last - hosts, last });
  }

  /** @param {any} address */
  check(address, family = 'ipv4') {
    if (address instanceof SocketAddress) ({ address, family } = address);
    validateString(address, 'address');
    validateString(family, 'family');
    if (`ipv${native.ipVersion(address)}` !== family.toLowerCase()) return false;
    const number = toNumber(address);
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  toJSON() {
    return this.rules;
  }

  /** @param {unknown} data Rules as toJSON gives them, or their JSON. Any that cannot be read is passed over. */
  fromJSON(data) {
    const rules = typeof data === 'string' ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || rules.some((rule) => typeof rule !== 'string')) {
      throw invalidArgType('data', ['string', 'string[]'], data);
    }
    for (const rule of rules) {
      const [, kind, family, first, second] = RULE.exec(rule) ?? [];
      if (kind === 'Address') this.addAddress(first, family);
      else if (kind === 'Range') this.addRange(first, second, family);
      else if (kind === 'Subnet') this.addSubnet(first, Number(second), family);
    }
  }

  /** @param {number} depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](depth, options, inspect) {
    return depth < 0 ? '[BlockList]' : `BlockList ${inspect({ rules: this.rules }, options)}`;
  }

  get rules() {
    return this.#rules.map((rule) => rule.text);
  }
}

module.exports = { BlockList, SocketAddress };

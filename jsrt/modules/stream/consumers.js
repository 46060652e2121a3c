'use strict';

const { forEach } = require('../internal/iterate.js');
const { asBuffer } = require('./base.js');

/** @param {unknown} stream */
async function buffer(stream) {
  /** @type {Buffer[]} */
  const chunks = [];
  await forEach(stream, (chunk) => {
    chunks.push(asBuffer(chunk) ?? Buffer.from(chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : String(chunk)));
  });
  return Buffer.concat(chunks);
}

/** @param {unknown} stream */
const bytes = async (stream) => new Uint8Array(await buffer(stream));

/** @param {unknown} stream */
const arrayBuffer = async (stream) => (await bytes(stream)).buffer;

/** @param {unknown} stream */
async function text(stream) {
  const decoder = new TextDecoder();
  let result = '';
  await forEach(stream, (chunk) => {
    result += typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  });
  return result + decoder.decode();
}

/** @param {unknown} stream */
const json = async (stream) => JSON.parse(await text(stream));

/** @param {unknown} stream */
const blob = async (stream) => new (require('../buffer/blob.js').Blob)([await buffer(stream)]);

module.exports = { arrayBuffer, blob, buffer, bytes, json, text };

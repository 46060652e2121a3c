const { show, showCodes } = require('../outcome.js');

const hex = (digits) => Buffer.from(digits, 'hex');
const encoder = new TextEncoder();
show(
  () => [encoder.encoding, encoder.encode(), encoder.encode('é😀\ud800'), encoder.encode('abc').buffer.byteLength],
  () => [0, 1, 3, 6, 7, 20].map((size) => encoder.encodeInto('aé😀b', new Uint8Array(size))),
  () => ['UTF8', ' utf-16 ', 'latin1', 'ascii', 'utf-16be'].map((label) => new TextDecoder(label).encoding),
  () => [undefined, hex('efbbbf61'), hex('61ff62e282'), Uint8Array.of(97).buffer].map((b) => new TextDecoder().decode(b)),
  () => new TextDecoder('utf-8', { ignoreBOM: true }).decode(hex('efbbbf61')).length,
  () => new TextDecoder('utf-8', { fatal: true }).decode(hex('ff')),
  () => new TextDecoder('utf-16le').decode(hex('fffe610000d8610062')),
  () => new TextDecoder('utf-16le', { fatal: true }).decode(hex('00d8')),
  () => new TextDecoder('latin1').decode(hex('61e9ff')),
);
for (const [label, digits] of [
  ['utf-8', 'efbbbf61f09f9880efbbbfe2'],
  ['utf-16le', 'fffe61003dd800de'],
  ['utf-16be', 'feff0061d83dde00'],
]) {
  const decoder = new TextDecoder(label);
  const byteByByte = () => [...[...hex(digits)].map((b) => decoder.decode(Uint8Array.of(b), { stream: true })), decoder.decode()];
  show(byteByByte, byteByByte);
}
showCodes(
  () => new TextDecoder('nope'),
  () => new TextDecoder().decode('text'),
);

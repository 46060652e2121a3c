const { StringDecoder } = require('string_decoder');
const { seeded, show } = require('../outcome.js');

for (const encoding of ['utf8', 'utf16le', 'base64', 'base64url', 'hex', 'latin1']) {
  const bytes = Buffer.from('aé€😀z', encoding === 'utf16le' ? encoding : 'utf8');
  for (let cut = 0; cut <= bytes.length; cut++) {
    const decoder = new StringDecoder(encoding);
    // Node may hand out half of a surrogate pair, where we wait for the rest.
    const mark = encoding === 'utf16le' ? '' : '|';
    show(
      () => [decoder.write(bytes.subarray(0, cut)), decoder.end(bytes.subarray(cut))].join(mark),
      () => decoder.end(bytes.subarray(0, cut)),
    );
  }
}

const random = seeded(3);
const awkward = [0x41, 0x80, 0xa0, 0xbf, 0xc3, 0xe0, 0xe2, 0xf0, 0xff];
for (let i = 0; i < 100; i++) {
  const decoder = new StringDecoder();
  const piece = () => Buffer.from(Array.from({ length: random(4) }, () => awkward[random(awkward.length)]));
  show(() => decoder.write(piece()) + decoder.write(piece()) + decoder.end(piece()));
}

show(
  () => [new StringDecoder('UCS-2').encoding, new StringDecoder().write('text')],
  () => new StringDecoder().write(new DataView(Uint8Array.of(0x61, 0x62, 0xc3).buffer, 1)),
  () => new StringDecoder('nope'),
  () => new StringDecoder().write(null),
);

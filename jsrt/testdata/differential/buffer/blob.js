'use strict';
const { Blob, File } = require('node:buffer');
const consumers = require('node:stream/consumers');
const { Readable } = require('node:stream');

async function main() {
  const source = new Uint8Array([65, 66]);
  const blob = new Blob(['é', source, new Blob(['z']), source.buffer, 1], { type: 'Text/Plain' });
  source.fill(0);
  (await blob.bytes()).fill(0);
  console.log(blob, String(blob), await blob.text(), await blob.arrayBuffer(), Blob === globalThis.Blob);
  console.log(blob.slice(-3, -1, 'é'), await blob.slice(2, 4).text(), blob.slice(5, 1).size, new Blob().size);
  console.log(await new Blob(['a\r\nb'], { endings: 'native' }).bytes());
  console.log(new File([blob], 'a.txt', { lastModified: 3 }), File === globalThis.File);
  console.log(await consumers.text(Readable.from(blob.stream())), await consumers.blob(Readable.from(['ab', 'c'])));
  console.log(await new Response(blob).blob());
  for (const make of [() => new Blob('a'), () => new Blob([], 1), () => new Blob([], { endings: 1 }), () => new File([])]) {
    try {
      console.log(make());
    } catch (error) {
      console.log(error.name, error.code);
    }
  }
}
main();

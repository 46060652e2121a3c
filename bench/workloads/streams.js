// Pipes small chunks through a transform.
const { Readable, PassThrough, Writable, pipeline } = require('stream');
const chunk = Buffer.alloc(1024);
let left = Number(process.argv[2]);
const source = new Readable({
  read() {
    this.push(left-- > 0 ? chunk : null);
  },
});
const sink = new Writable({ write: (_chunk, _encoding, done) => (left % 100 ? done() : setImmediate(done)) });
pipeline(source, new PassThrough(), sink, (error) => {
  if (error) throw error;
});

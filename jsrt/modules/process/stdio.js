// process.stdin, stdout and stderr. Writes are synchronous, so nothing is lost at exit.
/** @type {any} */
const streams = require('../stream/index.js');

const native = binding('process');

/** @param {number} fd */
function openOutput(fd) {
  /** @type {any} */
  const stream = new streams.Writable({
    decodeStrings: false,
    /** @type {(chunk: any, encoding: BufferEncoding, done: (error?: unknown) => void) => void} */
    write(chunk, encoding, done) {
      const plain = typeof chunk !== 'string' || encoding === 'utf8';
      done(native.write(fd, plain ? chunk : Buffer.from(chunk, encoding)));
    },
    /** @type {(error: unknown, done: (error?: unknown) => void) => void} */
    destroy(error, done) {
      // The descriptor stays open for the life of the process.
      done(error);
      stream._undestroy?.();
    },
  });
  stream._isStdio = true;
  if (native.isTerminal(fd)) equipTerminal(stream, fd);
  return stream;
}

/** @type {(stream: any, fd: number) => void} */
function equipTerminal(stream, fd) {
  /** @type {(sequence: string, done?: () => void) => boolean} */
  const send = (sequence, done) => stream.write(sequence, done);
  /** @type {(count: number, back: string, forth: string) => string} */
  const move = (count, back, forth) => (count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forth}` : '');
  /** @type {any} */
  const tty = require('../tty/index.js');
  const { getColorDepth, hasColors } = tty.WriteStream.prototype;
  Object.defineProperties(stream, {
    columns: { get: () => native.windowSize(fd)[0], configurable: true },
    rows: { get: () => native.windowSize(fd)[1], configurable: true },
  });
  Object.assign(stream, {
    isTTY: true,
    getColorDepth,
    hasColors,
    getWindowSize: () => native.windowSize(fd),
    /** @type {(direction: number, done?: () => void) => boolean} */
    clearLine: (direction, done) => send(`\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`, done),
    /** @type {(done?: () => void) => boolean} */
    clearScreenDown: (done) => send('\x1b[0J', done),
    /** @type {(x: number, y?: any, done?: () => void) => boolean} */
    cursorTo: (x, y, done) =>
      typeof y === 'number' ? send(`\x1b[${y + 1};${x + 1}H`, done) : send(`\x1b[${x + 1}G`, y ?? done),
    /** @type {(dx: number, dy: number, done?: () => void) => boolean} */
    moveCursor: (dx, dy, done) => send(move(dx, 'D', 'C') + move(dy, 'A', 'B'), done),
  });
}

function openInput() {
  let referenced = true;
  // A paused stdin does not keep the program alive.
  const hold = () => native.holdInput(referenced && !stream.isPaused() && !stream.destroyed);
  /** @type {any} */
  const stream = new streams.Readable({
    read() {
      native.readInput((/** @type {unknown} */ error, /** @type {Buffer | null} */ chunk) => {
        if (error) stream.destroy(error);
        else stream.push(chunk);
      });
      hold();
    },
  });
  /** @param {boolean} value */
  const setReferenced = (value) => () => {
    referenced = value;
    hold();
    return stream;
  };
  for (const event of ['pause', 'resume', 'close']) stream.on(event, hold);
  stream.ref = setReferenced(true);
  stream.unref = setReferenced(false);
  if (native.isTerminal(0)) stream.isTTY = true;
  return stream;
}

/** @param {number} fd */
exports.open = (fd) => Object.assign(fd === 0 ? openInput() : openOutput(fd), { fd });

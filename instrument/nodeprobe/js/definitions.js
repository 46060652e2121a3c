// The sites and stacks that one loop's stream has defined.
'use strict';

const { Type, Max, text, withPayload } = require('./format.js');
const { Int } = require('./shared.js');

/** @typedef {import('./origins.js').Place} Place */

class Definitions {
  #ints;
  #link;
  #sources;
  /** Every site's record, for an agent that connects later. @type {Uint8Array[]} */
  #records = [];
  /** @type {Map<string, number>} */
  #frames = new Map();
  /** @type {Map<string, number>} */
  #stacks = new Map();

  /** @param {Int32Array} ints @param {import('./link.js').AgentLink} link @param {import('./sources.js').Sources} sources */
  constructor(ints, link, sources) {
    this.#ints = ints;
    this.#link = link;
    this.#sources = sources;
  }

  /** Defines a site that the loop's thread has numbered. @param {number} id @param {Place} place */
  define(id, place) {
    const found = place.source === undefined ? place : this.#sources.findFunction(place);
    const { file, line } = found ? this.#sources.original(found) : { file: '', line: 0 };
    const record = withPayload(Type.Site, id, 0, line, text([place.name, Max.Name], [file, Max.Path]));
    this.#records.push(record);
    this.#link.add(record);
  }

  /** @param {Place} place */
  #frame(place) {
    const key = `${place.line}:${place.column}:${place.name}:${place.file}`;
    let id = this.#frames.get(key);
    if (id === undefined) {
      if (this.#ints[Int.Sites] >= Max.Sites - 2) return 0;
      id = Atomics.add(this.#ints, Int.Sites, 1) + 1;
      this.#frames.set(key, id);
      this.define(id, place);
    }
    return id;
  }

  /** The number of a stack, which is valid until the next call. @param {Place[]} frames innermost first */
  stack(frames) {
    let sites = frames.slice(0, Max.Frames).map((frame) => this.#frame(frame));
    // Without its innermost frame, a stack would blame the caller.
    sites = sites[0] === 0 ? [] : sites.filter((site) => site !== 0);
    const key = sites.join();
    let id = this.#stacks.get(key);
    if (id === undefined) {
      if (this.#stacks.size === Max.Stacks - 1) this.#stacks.clear();
      this.#stacks.set(key, (id = this.#stacks.size + 1));
      this.#link.add(withPayload(Type.Stack, id, 0, 0, new Uint8Array(Uint32Array.from(sites).buffer)));
    }
    return id;
  }

  /** Starts a new connection. */
  resend() {
    this.#stacks.clear();
    for (const record of this.#records) this.#link.add(record);
  }
}

module.exports = { Definitions };

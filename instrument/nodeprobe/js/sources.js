// Reads the program's files, on the watchdog's thread, to turn V8's positions into the lines that people wrote.
'use strict';

const { readFileSync, realpathSync, statSync } = require('node:fs');
const { SourceMap, createRequire } = require('node:module');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { attempt } = require('./task.js');

/** A script or source map above this size is not read. */
const MAX_FILE_BYTES = 64 << 20;
/** How much text is kept, in characters, and how many parsed source maps and findings. */
const CACHED_TEXT = 4 << 20;
const CACHED_MAPS = 256;
const CACHED_ANSWERS = 8192;
/** How many files, and characters of them, are searched for a function. They fit the cache. */
const MAX_SEARCHED_TEXT = 3 << 20;
const MAX_SEARCHED_FILES = 2000;

const RELATIVE_IMPORT = /(?:from|import|require)\s*\(?\s*['"](\.{1,2}\/[^'"\n]*)['"]/g;

/** @typedef {import('./origins.js').Place} Place */

/** @param {string} url */
function toPath(url) {
  if (!url.startsWith('file:')) return url;
  // Profiles ask this of every frame, and parsing a URL is slow.
  return /^file:\/\/\/[^%?#]*$/.test(url) ? url.slice('file://'.length) : attempt(() => fileURLToPath(url), url);
}

/** A file's text, or '' for what is missing, too large, or could block, as a pipe would. @param {string} file */
function read(file) {
  return attempt(() => {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, 'utf8') : '';
  }, '');
}

/** The line and column, from 1, of an offset. @param {string} text @param {number} offset */
function positionAt(text, offset) {
  let line = 1;
  let start = 0;
  for (let end; (end = text.indexOf('\n', start)) >= 0 && end < offset; start = end + 1) line++;
  return { line, column: offset - start + 1 };
}

/** @param {string} text @param {number} line */
function offsetOfLine(text, line) {
  let offset = 0;
  while (--line > 0) offset = text.indexOf('\n', offset) + 1 || text.length;
  return offset;
}

class Sources {
  /** The program's own files, as far as they are known. @type {Set<string>} */
  #files = new Set();
  /** Those whose imports have been followed. @type {Set<string>} */
  #followed = new Set();
  /** @type {Map<string, string>} */
  #texts = new Map();
  #textLength = 0;
  /** @type {Map<string, { map: SourceMap, base: URL }>} */
  #maps = new Map();
  /** @type {Set<string>} */
  #unmapped = new Set();
  /** @type {Map<string, any>} */
  #answers = new Map();

  /** @param {string} script */
  constructor(script) {
    if (script) this.#note(attempt(() => createRequire(script).resolve(script), script));
  }

  /** @param {string} file */
  #note(file) {
    const own = this.#files.size === 0 || !file.includes('/node_modules/');
    if (own && file.startsWith('/') && this.#files.size < MAX_SEARCHED_FILES) this.#files.add(file);
  }

  /** @param {string} file */
  #text(file) {
    let text = this.#texts.get(file);
    if (text === undefined) {
      if (this.#textLength > CACHED_TEXT) {
        this.#texts.clear();
        this.#textLength = 0;
      }
      this.#texts.set(file, (text = read(file)));
      this.#textLength += text.length + file.length;
    }
    return text;
  }

  /** @param {string} file */
  #mapOf(file) {
    if (this.#maps.has(file) || this.#unmapped.has(file)) return this.#maps.get(file);
    const found = attempt(() => {
      const text = this.#text(file);
      const link = /^\/\/# sourceMappingURL=(\S+)/.exec(text.slice(text.lastIndexOf('\n//# sourceMappingURL=') + 1));
      if (!link) return undefined;
      const url = new URL(link[1], pathToFileURL(file));
      const inline = url.protocol === 'data:';
      const json = inline ? Buffer.from(link[1].slice(link[1].indexOf(',') + 1), 'base64') : read(fileURLToPath(url));
      const payload = { ...JSON.parse(json.toString().trim()), sourcesContent: undefined };
      const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, '/') : '';
      return { map: new SourceMap(payload), base: new URL(root, inline ? pathToFileURL(file) : url) };
    }, undefined);
    if (this.#maps.size >= CACHED_MAPS) this.#maps.clear();
    if (found) this.#maps.set(file, found);
    else this.#unmapped.add(file);
    return found;
  }

  /**
   * The original file and line of a position. A column of 0 is unknown.
   * @param {Place} place @returns {Place}
   */
  original(place) {
    const file = toPath(place.file);
    this.#note(file);
    const mapped = this.#mapOf(file);
    const entry = mapped?.map.findEntry(place.line - 1, place.column > 0 ? place.column - 1 : 2 ** 30);
    if (!mapped || !entry || !('originalSource' in entry) || !entry.originalSource) return { ...place, file };
    const source = attempt(() => new URL(entry.originalSource, mapped.base).href, entry.originalSource);
    return { ...place, file: toPath(source), line: entry.originalLine + 1 };
  }

  /** The program's files, with those that they import. */
  *#ownFiles() {
    let length = 0;
    for (const file of this.#files) {
      yield file;
      if ((length += this.#text(file).length) > MAX_SEARCHED_TEXT) return;
      if (this.#followed.has(file)) continue;
      this.#followed.add(file);
      for (const [, specifier] of this.#text(file).matchAll(RELATIVE_IMPORT)) {
        this.#note(attempt(() => realpathSync(createRequire(file).resolve(specifier)), ''));
      }
    }
  }

  /**
   * Finds a function by its text: nearest to the call that scheduled it, or else in the one place that has it.
   * V8 tells a function's file only to a debugger, and attaching one costs a walk of the whole heap.
   * @param {Place} place @returns {Place | undefined}
   */
  findFunction({ name, file: url, line, source = '' }) {
    if (source.endsWith('{ [native code] }')) return undefined;
    const near = this.#text(toPath(url));
    const call = offsetOfLine(near, line);
    const next = near.indexOf(source, call);
    const previous = near.lastIndexOf(source, call);
    const offset = next >= 0 && (previous < 0 || next - call <= call - previous) ? next : previous;
    if (offset >= 0) return { name, file: url, ...positionAt(near, offset) };

    let found;
    for (const file of this.#ownFiles()) {
      const text = this.#text(file);
      const at = text.indexOf(source);
      if (at < 0) continue;
      if (found || text.includes(source, at + 1)) return undefined;
      found = { name, file, ...positionAt(text, at) };
    }
    return found;
  }

  /**
   * A function's text, judged by its layout: it ends on the first line that is indented no deeper than its first.
   * @param {Place} fn
   */
  #extent(fn) {
    const text = this.#text(toPath(fn.file));
    const lineStart = offsetOfLine(text, fn.line);
    const start = lineStart + Math.max(fn.column - 1, 0);
    if (start === 0) return { text, start, end: text.length };
    const indent = text.slice(lineStart, start + 1).search(/\S|$/);
    const closing = new RegExp(`\\n[ \\t]{0,${indent}}[^\\s){]`, 'g');
    closing.lastIndex = start;
    return { text, start, end: closing.exec(text)?.index ?? text.length };
  }

  /** @template T @param {Place} fn @param {string} question @param {() => T} answer @returns {T} */
  #remember(fn, question, answer) {
    const key = `${fn.line}:${fn.column}:${question}:${fn.file}`;
    if (!this.#answers.has(key)) {
      if (this.#answers.size >= CACHED_ANSWERS) this.#answers.clear();
      this.#answers.set(key, answer());
    }
    return this.#answers.get(key);
  }

  /** The last line of a function, or Infinity if its file cannot be read. @param {Place} fn */
  lastLine(fn) {
    return this.#remember(fn, '', () => {
      const { text, end } = this.#extent(fn);
      return text ? positionAt(text, end + 1).line : Infinity;
    });
  }

  /** The position of the call to `callee` in a function, if its text has exactly one. @param {Place} fn @param {string} callee */
  findCall(fn, callee) {
    if (!/^\w+$/.test(callee)) return undefined;
    return this.#remember(fn, callee, () => {
      const { text, start, end } = this.#extent(fn);
      const [call, another] = text.slice(start, end).matchAll(new RegExp(`\\b${callee}\\(`, 'g'));
      return call && !another ? positionAt(text, start + call.index) : undefined;
    });
  }
}

module.exports = { Sources, toPath };

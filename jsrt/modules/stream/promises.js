'use strict';

const { isIterable } = require('../internal/iterate.js');
const { validateBoolean } = require('../internal/validate.js');
const { finished: whenFinished } = require('./finished.js');
const { runPipeline } = require('./pipeline.js');
const { isStream } = require('./status.js');

/** @param {...any} stages The last may be options. */
function pipeline(...stages) {
  return new Promise((resolve, reject) => {
    const last = stages.at(-1);
    const hasOptions = typeof last === 'object' && last !== null && !isStream(last) && !isIterable(last);
    const options = hasOptions ? stages.pop() : undefined;
    runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
  });
}

/** @type {(stream: any, options?: any) => Promise<void>} */
function finished(stream, options) {
  if (options?.cleanup) validateBoolean(options.cleanup, 'cleanup');
  return new Promise((resolve, reject) => {
    const cleanUp = whenFinished(stream, options, (/** @type {unknown} */ error) => {
      if (options?.cleanup) cleanUp();
      if (error) reject(error);
      else resolve();
    });
  });
}

module.exports = { finished, pipeline };

'use strict';

/**
 * Reports an error as uncaught without unwinding the caller, which has other listeners to call.
 * @param {unknown} error
 */
function throwLater(error) {
  process.nextTick(() => {
    throw error;
  });
}

module.exports = { throwLater };

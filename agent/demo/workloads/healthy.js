// A loop with nothing wrong: short callbacks, and its slow work is left to the worker pool.
const fs = require('fs');

/** @type {Map<number, string>} */
const sessions = new Map();
let nextID = 0;

function openSession() {
  const id = nextID++;
  sessions.set(id, JSON.stringify({ id, openedAt: Date.now() }));
  setTimeout(function expireSession() {
    sessions.delete(id);
  }, 2000);
}

function reloadSettings() {
  fs.readFile(__filename, 'utf8', function onSettings(error, text) {
    if (error) throw error;
    setImmediate(function applySettings() {
      sessions.set(-1, text.slice(0, 80));
    });
  });
}

setInterval(openSession, 250);
setInterval(reloadSettings, 1000);

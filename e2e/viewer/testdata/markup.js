// A function whose name is markup stalls the loop and makes a timer late: once, or with "again" every few seconds.
const named = {
  '<img src=x onerror=console.error(1)></script>'() {
    const end = Date.now() + 400;
    while (Date.now() < end);
  },
};

function round() {
  setTimeout(Object.values(named)[0], 300);
  setTimeout(function victim() {}, 400);
}

round();
if (process.argv[2] === 'again') setInterval(round, 3000);

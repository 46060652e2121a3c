// Blocks once, and prints the wall-clock time at which it began, in milliseconds.
setTimeout(
  () => {
    const began = performance.timeOrigin + performance.now();
    for (const end = Date.now() + 300; Date.now() < end;);
    console.log(began);
  },
  500 + Math.random() * 50,
);

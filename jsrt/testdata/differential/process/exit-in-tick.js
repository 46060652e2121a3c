process.on('exit', (code) => console.log('exit', code));
function* items() {
  try {
    yield 1;
  } finally {
    console.log('never');
  }
}
process.nextTick(() => {
  try {
    for (const item of items()) process.exit(item + 2);
  } finally {
    console.log('never');
  }
});
process.nextTick(() => console.log('never'));
Promise.resolve().then(() => console.log('never'));

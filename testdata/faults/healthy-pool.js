// cause: none. The slow work is on the worker pool, and the loop only waits for it.
require('crypto').pbkdf2('secret', 'salt', 500000, 64, 'sha512', () => {});
require('child_process').exec('sleep 0.6', () => {});

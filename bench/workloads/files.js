// Reads this file over and over, eight at a time.
const fs = require('fs');
let left = Number(process.argv[2]);
function next(error) {
  if (error) throw error;
  if (left-- > 0) fs.readFile(__filename, next);
}
for (let i = 0; i < 8; i++) next();

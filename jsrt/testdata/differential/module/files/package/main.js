module.exports = ['sample/exact', 'sample/all/part', 'sample/all/hidden1', 'sample', '#part', '#absent'].map((name) => {
  try {
    return require(name);
  } catch (error) {
    return error.code;
  }
});

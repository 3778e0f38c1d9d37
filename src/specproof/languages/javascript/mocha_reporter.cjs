// Passed to Mocha by `specproof run`. Mocha takes one reporter; this combines two of its own.
const { realpathSync } = require("node:fs");

const paths = [realpathSync(process.argv[1]), process.cwd()];
const mocha = require(require.resolve("mocha", { paths }));
const { Spec, XUnit } = (mocha.default ?? mocha).reporters;

module.exports = class extends XUnit {
  constructor(runner, options) {
    super(runner, { reporterOptions: { output: process.env.SPECPROOF_MOCHA_REPORT } });
    new Spec(runner, options);
  }
};

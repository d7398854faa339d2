// Parse the files named in a JSON list, without running any.
import { readFileSync } from "node:fs";
import vm from "node:vm";

for (const file of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  const source = readFileSync(file, "utf8").replace(/^\uFEFF?#!.*/, "");
  const asModule = () => new vm.SourceTextModule(source);
  const asScript = () => vm.compileFunction(source);
  const forms = file.endsWith(".mjs") ? [asModule] : file.endsWith(".cjs") ? [asScript] : [asModule, asScript];
  const errors = forms.flatMap((parse) => {
    try {
      parse();
      return [];
    } catch (error) {
      return [error];
    }
  });
  if (errors.length === forms.length) {
    console.log(`${file}: ${errors[0]}`);
    process.exitCode = 1;
  }
}

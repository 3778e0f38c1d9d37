const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const FILE_PATTERN =
  "**/*.{md,markdown,mdx,py,java,kt,cs,js,jsx,mjs,cjs,ts,tsx,mts,cts,go,rs,rb,php,cc,cpp,cxx,c++,swift,feature}";

let client;

exports.activate = async function activate() {
  const command = vscode.workspace.getConfiguration("specproof").get("path");
  client = new LanguageClient(
    "specproof",
    "specproof",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file", pattern: FILE_PATTERN }],
      middleware: {
        // VS Code shows the tokens of one provider only, and a language's own matter more.
        provideDocumentSemanticTokens: (document, token, next) =>
          document.languageId === "markdown" ? next(document, token) : null,
      },
    },
  );
  await client.start();
};

exports.deactivate = function deactivate() {
  return client?.stop();
};

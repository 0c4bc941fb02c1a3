const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const settings = vscode.workspace.getConfiguration("mirkit");
  const server = {
    command: settings.get("path", "mirkit"),
    args: ["lsp", ...settings.get("arguments", [])],
  };
  const client = new LanguageClient("mirkit", server, { documentSelector: [{ language: "mir" }] });
  context.subscriptions.push(client);
  await client.start();
};

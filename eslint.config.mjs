import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "**/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["src/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from the input must stay text.",
        })),
      ],
    },
  },
  { files: ["tests/**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["editors/**/*.js"], languageOptions: { sourceType: "commonjs" } },
];

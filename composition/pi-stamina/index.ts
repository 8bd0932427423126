// The file that Pi loads. Pi lists an extension under the name of its file, or of its folder if that is `index.ts`.
export { default } from "../extension.ts";

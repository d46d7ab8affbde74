// The first view: the files that serve was given, the examples, and a place to drop exports.

import { start, upload } from "./api.js";
import { byId, el, rebuild } from "./dom.js";
import { address, current, open } from "./state.js";
import { perform } from "./status.js";

/** @typedef {[path: string, file: File]} Upload */

/** @param {Promise<Upload[]> | Upload[]} files */
function send(files) {
  perform(async (task) => {
    const source = await upload(await files, task);
    // The same files have the same id, so the what-if in the address still holds.
    open(source === current().source ? current() : { source });
  });
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Upload[]>}
 */
async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((found, failed) => /** @type {FileSystemFileEntry} */ (entry).file(found, failed));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((found, failed) => reader.readEntries(found, failed));
    if (batch.length === 0) return files;
    for (const child of batch) files.push(...(await filesUnder(child)));
  }
}

/** Takes files that are dropped anywhere on the page. */
export function acceptDrops() {
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.length === 0) return;
    event.preventDefault();
    send(Promise.all(entries.map(filesUnder)).then((lists) => lists.flat()));
  });
}

/** @param {string} id @param {string} text @param {boolean} webkitdirectory */
function picker(id, text, webkitdirectory) {
  const input = el("input", { id, type: "file", multiple: true, webkitdirectory });
  input.onchange = () => {
    const files = [...(input.files ?? [])].map((file) => /** @type {Upload} */ ([file.webkitRelativePath || file.name, file]));
    input.value = "";
    send(files.filter(([path]) => !path.includes("/.")));
  };
  return el("label", { className: "button" }, text, input);
}

/** @param {string} source @param {string} name @param {string} about */
function card(source, name, about) {
  return el("li", {}, el("a", { href: address({ source }) }, el("b", {}, name), about));
}

export async function showStart() {
  const { given, examples, limits } = await start();
  rebuild(byId("view"), "start", () => [
    el("h1", {}, "Try a change before you make it"),
    el(
      "p",
      { className: "lede" },
      "Give a cluster's jobs and configuration, change a quota, a limit or a rule, and see who waits and why.",
    ),
    el(
      "div",
      { className: "drop" },
      el("b", {}, "Drop exports here"),
      el("p", {}, "Job tables, sacct listings, slurm.conf, Argo Workflows, Kueue or Volcano manifests, node lists, scenarios."),
      el("div", { className: "row" }, picker("pick-files", "Choose files", false), picker("pick-folder", "Choose a folder", true)),
      el("small", {}, limits),
    ),
    given && el("h2", {}, "Or go back to your files"),
    given && el("ul", { className: "sources" }, card("given", "As given to gpuqsim serve", given.join(" "))),
    el("h2", {}, "Or start from an example"),
    el("ul", { className: "sources" }, ...examples.map((e) => card(`example:${e.name}`, e.name, e.about))),
  ]);
}

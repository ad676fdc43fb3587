// @ts-check
// Usage: inline-reexports.cjs FACADE.json PART.json...
//
// cargo-semver-checks does not follow a `pub use` into another crate. This copies the items of each
// part into the facade's rustdoc JSON, and points the facade's re-exports at the copies.
"use strict";

const fs = require("node:fs");
const process = require("node:process");

/**
 * @typedef {object} Crate
 * @property {Record<string, {inner: {use?: {id: number | null}}}>} index
 * @property {Record<string, {crate_id: number, path: string[], kind: string}>} paths
 * @property {Record<string, unknown>} external_crates
 */

/**
 * @param {string} file
 * @param {number} offset Added to the ids of all items and other crates, to keep them apart.
 * @returns {Crate}
 */
function read(file, offset) {
  /** @type {(this: unknown, key: string, value: unknown) => unknown} */
  const shift = (key, value) => {
    if (["index", "paths", "external_crates"].includes(key)) {
      return Object.fromEntries(Object.entries(Object(value)).map(([id, it]) => [Number(id) + offset, it]));
    }
    if ((key === "begin" || key === "end") && Array.isArray(value)) {
      return value.map((lineOrColumn) => lineOrColumn - offset);
    }
    const isOwnCrate = key === "crate_id" && value === 0;
    return typeof value === "number" && !isOwnCrate ? value + offset : value;
  };
  return JSON.parse(fs.readFileSync(file, "utf8"), shift);
}

const [facadeFile, ...partFiles] = process.argv.slice(2);
const facade = read(facadeFile, 0);
const reexports = Object.values(facade.index).flatMap((item) => item.inner.use ?? []);
partFiles.forEach((file, position) => {
  const part = read(file, (position + 1) * 10_000_000);
  const own = Object.entries(part.paths).filter(([, item]) => item.crate_id === 0);
  const ids = new Map(own.map(([id, { kind, path }]) => [`${kind} ${path}`, Number(id)]));
  for (const reexport of reexports) {
    const target = facade.paths[String(reexport.id)];
    reexport.id = ids.get(`${target?.kind} ${target?.path}`) ?? reexport.id;
  }
  Object.assign(facade.index, part.index);
  Object.assign(facade.paths, part.paths);
  Object.assign(facade.external_crates, part.external_crates);
});
fs.writeFileSync(facadeFile, JSON.stringify(facade));

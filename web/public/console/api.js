import { Failure, request } from "./sign-in/request.js";

/** @typedef {URLSearchParams | Record<string, string | number | boolean | undefined>} Query */

/** A path or a hash, with those parameters that have a value. @param {string} path @param {Query} [query] */
export function address(path, query = {}) {
  const entries = query instanceof URLSearchParams ? [...query] : Object.entries(query);
  const given = entries.flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, `${value}`]],
  );
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** @type {typeof request} */
export const signedRequest = (method, path, body) =>
  request(method, path, body).catch((failure) => {
    if (failure instanceof Failure && failure.status === 401) location.reload();
    throw failure;
  });

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function send(method, path, body) {
  const text = await (await signedRequest(method, path, body)).text();
  return text && JSON.parse(text);
}

/** @param {string} path @param {Query} [query] */
export const get = (path, query) => send("GET", address(path, query));

/** @returns {Promise<Layer[]>} */
export const getLayers = () => get("api/layers");

/** @returns {Promise<Facets>} */
export const getFacets = () => get("api/facets");

/** @param {Query} query @returns {Promise<ChatList>} */
export const getChats = (query) => get("api/chats", query);

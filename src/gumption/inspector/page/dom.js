// Elements are made only here, and strings only ever become text nodes, so no name from a file is read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `attrs` takes attributes, `onclick` and the like as functions, and `style` as an object. False and null are left out. */
export function el(tag, attrs, ...children) {
  return fill(document.createElement(tag), attrs, children);
}

export function svg(tag, attrs, ...children) {
  return fill(document.createElementNS(SVG, tag), attrs, children);
}

function fill(node, attrs, children) {
  for (const [name, value] of Object.entries(attrs ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The page's policy refuses a style attribute, but not the same properties set one by one.
    else if (name === "style")
      for (const [key, each] of Object.entries(value)) node.style.setProperty(key, each);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(
    ...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false),
  );
  return node;
}

export const byId = (id) => document.getElementById(id);

/** Leaves unchanged text alone, which keeps the user's selection of it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives a function that replaces `root`'s children with `build(data)`, but only when `data` has changed. */
export function renderer(root, build) {
  let shown;
  return (data) => {
    const key = JSON.stringify(data);
    if (key === shown) return;
    shown = key;
    root.replaceChildren(...[build(data)].flat().filter(Boolean));
  };
}

export function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const counted = (number) => number.toLocaleString("en");

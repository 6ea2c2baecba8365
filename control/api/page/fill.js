// Brings the page up to date in place, so that a refresh takes neither focus nor selection.

import { ApiError } from "./api.js";
import { make, nodesOf } from "./dom.js";
import { withCode } from "./format.js";

// A new node takes over the first old one of the same identity. A link never changes its target.
const identityOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.hash ?? ""}`;

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Text) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "style") old.style.cssText = value;  // the security policy forbids the attribute
    else old.setAttribute(name, value);
  }
  updateChildren(old, [...fresh.childNodes]);
}

function updateChildren(parent, children) {
  const unused = new Map();
  for (const old of parent.childNodes) {
    const identity = identityOf(old);
    unused.set(identity, [...unused.get(identity) ?? [], old]);
  }
  const wanted = children.map((fresh) => {
    const old = unused.get(identityOf(fresh))?.shift();
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  for (const old of [...unused.values()].flat()) {
    // What a log says stays true, so its row may stay for as long as the keyboard is in it.
    if (old.matches?.(".log tr:focus-within")) wanted.push(old);
    else old.remove();
  }
  wanted.forEach((node, index) => {
    const there = parent.childNodes[index] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}

// The children are as for make().
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  updateChildren(container, nodesOf(children));
  if (!focused || focused === document.activeElement) return;
  // It has moved, or it is gone and the Tab key should go on from here.
  if (!focused.isConnected) container.tabIndex = -1;
  (focused.isConnected ? focused : container).focus({ preventScroll: true });
}

// For a request's catch(): what the server has refused, in place of the answer.
export function refusalOf(error) {
  if (!(error instanceof ApiError) || error.concernsWholePage) throw error;
  return make("p.bad", withCode(error.message));
}

// All of the page is made here. A string only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// make("p.quiet", "text", node, [more]). A child that is null, false or empty is left out.
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  element.append(...present(children));
  return element;
}

export function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Leaves alone what has not changed, so that a refresh takes neither focus nor selection.
export function fill(container, ...children) {
  const fresh = present(children);
  fresh.forEach((node, index) => {
    const old = container.childNodes[index];
    if (!old) container.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (container.childNodes.length > fresh.length) container.lastChild.remove();
}

export const searchHash = (text) => `#${new URLSearchParams({q: text})}`;

export const linkTo = (text, anchor) => Object.assign(anchor, {href: searchHash(text)});
export const searchLink = (text, selector = "a.mono") => text && linkTo(text, make(selector, text));

export const quiet = (...children) => make("span.quiet", children);
export const empty = (text) => make("p.quiet", text);
export const badge = (text, tone = "plain") => make(`span.badge.${tone}`, text);
export const card = (title, ...children) => make("section.card", make("h2", title), children);

// A column whose title begins with # holds numbers.
export function table(titles, rows) {
  const cell = (tag) => (content, column) =>
    make(titles[column].startsWith("#") ? `${tag}.number` : tag, content);
  const head = make("tr", titles.map((title) => title.replace("#", "")).map(cell("th")));
  const body = rows.map((row) => make("tr", row.map(cell("td"))));
  return make("div.scrolls", make("table", make("thead", head), make("tbody", body)));
}

// Pairs of a name and a value. Those without a value are left out.
export function facts(pairs) {
  const known = pairs.filter(([, value]) => present([value]).length > 0);
  return make("dl", known.map(([name, value]) => [make("dt", name), make("dd", value)]));
}

// All of the page is made here. A string only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const nodesOf = (children) =>
  present(children).map((child) => (child instanceof Node ? child : new Text(child)));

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

// The key tells fill() which element this one continues, wherever that was in its list.
export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

export const hashOf = (parameters) => `#${new URLSearchParams(parameters)}`;
export const searchHash = (text) => hashOf({ q: text });

export const linkTo = (text, anchor) => Object.assign(anchor, { href: searchHash(text) });
export const searchLink = (text, selector = "a.mono") => text && linkTo(text, make(selector, text));
// Not a search, since another machine may go by the same name.
export const hostLink = (host, selector = "a") =>
  host && Object.assign(make(selector, host), { href: hashOf({ host }) });

export const quiet = (...children) => make("span.quiet", children);
export const empty = (text) => make("p.quiet", text);
export const badge = (text, tone = "plain") => make(`span.badge.${tone}`, text);
export const card = (title, ...children) =>
  keyed(title, make("section.card", make("h2", title), children));

// A column whose title begins with # holds numbers. Each row is its key, and then its cells.
export function table(titles, rows) {
  const names = titles.map((title) => title.replace("#", ""));
  const cell = (tag) => (content, column) => {
    const element = make(titles[column].startsWith("#") ? `${tag}.number` : tag, content);
    element.dataset.title = names[column];  // for a phone, which shows no line of titles
    return element;
  };
  const body = rows.map(([key, ...cells]) => keyed(key, make("tr", cells.map(cell("td")))));
  return make("table", make("thead", make("tr", names.map(cell("th")))), make("tbody", body));
}

// Pairs of a name and a value. Those without a value are left out.
export function facts(pairs) {
  const known = pairs.filter(([, value]) => present([value]).length > 0);
  return make("dl", known.map(([name, value]) => [make("dt", name), make("dd", value)]));
}

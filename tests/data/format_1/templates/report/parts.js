// Small elements, and the rows of the flat lists. Users' text only ever becomes text nodes.

const PAGE_ROWS = 100;
const number = (value) => value.toLocaleString("en");

/** `el("p.quiet", {title: "…"}, child, …)`. Empty attributes and children are left out. */
function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** The text, with the search's words marked. */
function found(text) {
  if (!state.words.length) return text;
  const words = state.words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${words.join("|")})`, "i"));
  return parts.map((part, index) => (index % 2 ? el("mark", {}, part) : part));
}

/** Text in which `code` and **Given** look as they do in the spec. A glob's stars are kept. */
function prose(text) {
  const parts = text.split(/`([^`]+)`|(?<![\w/*])\*\*(\p{L}[^*`/]{0,200})\*\*/u);
  const tags = [null, "code", "strong"];
  const nodes = parts.map((part, index) => part && (index % 3 ? el(tags[index % 3], {}, found(part)) : found(part)));
  return el("span.text", { dir: "auto" }, nodes);
}

const sign = (status) => el("i", { "aria-hidden": "true" }, data.signs[status]);

function badge(status, label = status, counted = true) {
  const kind = counted ? "span.badge" : "span.badge.uncounted";
  const title = !counted && "Not counted: the gate does not judge this item itself";
  return el(kind, { "data-status": status, title }, data.signs[status] && sign(status), label);
}

const itemBadge = (item) => badge(item.status, item.status, Boolean(item.gated));

function place(file, line, label) {
  if (!file) return "";
  const [path, remote] = data.files[file];
  const text = label ?? found(line ? `${path}:${line}` : path);
  if (!remote) return el("span.place", {}, text);
  const href = `${data.blobs}${remote}${line ? `#L${line}` : ""}`;
  return el("a.place", { href, target: "_blank", rel: "noopener" }, text);
}

const linkTo = (selector, at, label) =>
  el(selector, { href: address({ at }), title: "Link to this row" }, found(label));

/** A list that renders its first rows, and the rest on demand. */
function paged(things, render, first, step = PAGE_ROWS) {
  const list = el("ul", {});
  const more = el("button.more", { type: "button", click: () => grow(step).focus() });
  function grow(rows) {
    const from = list.childElementCount;
    // A button for one or two more rows would take as much room as they do.
    const to = things.length - from <= rows + 2 ? things.length : from + rows;
    for (const thing of things.slice(from, to)) list.append(render(thing));
    more.hidden = to === things.length;
    more.textContent = `Show more (${number(things.length - to)} left)`;
    return Object.assign(list.children[from] ?? list, { tabIndex: -1 });
  }
  grow(first);
  return el("div", {}, list, more);
}

function gapRow(item) {
  return el("li.row", { "data-status": item.status },
    el("div", {},
      el("p.lead", {}, linkTo("a.id", refOf(item), refOf(item)), badge(item.status)),
      el("p.gist", {}, prose(item.text)),
      item.cause && el("p.cause", {}, found(item.cause)),
      el("p.meta", {}, place(item.spec.file, item.line))));
}

const message = (text) => text && el("pre", {}, found(text));

function orphanRow(test) {
  return el("li.row", { "data-at": idOf(test), "data-status": test.status },
    el("div", {},
      el("p.lead", {}, linkTo("a.id", idOf(test), nameOf(test)), test.status !== "linked" && badge(test.status)),
      test.display && el("p", {}, found(test.display)),
      test.status === "failed" && test.why && el("p.cause", {}, found(test.why)),
      el("p.meta", {}, place(test.file, test.line) || "only in a report")));
}

function problemRow(problem) {
  return el("li.row", { "data-status": problem.status },
    badge(problem.status),
    el("div", {},
      el("p", {}, prose(problem.message)),
      message(problem.detail),
      problem.hint && el("p.hint", {}, prose(problem.hint)),
      el("p.meta", {}, el("span.id", {}, found(problem.rule)), place(problem.file, problem.line))));
}

function changeRow({ kind, ref, before, after }) {
  return el("li.row", {},
    badge(kind === "removed" ? "link-lost" : kind, kind.replace("-", " ")),
    el("div", {},
      kind === "removed" ? el("span.id", {}, found(ref)) : linkTo("a.id", ref, ref),
      before && el("p", {}, el("del", {}, prose(before))),
      after && el("p", {}, prose(after))));
}

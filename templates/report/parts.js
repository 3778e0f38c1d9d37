// Script API 2. Small elements, and the rows of the flat lists. Users' text only ever becomes text nodes.

const PAGE_SIZE = 100;
/** The number of rows that the reader has expanded each list to, by list key. */
const expandedRowCounts = new Map();

/** `createElement("p.quiet", {title: "…"}, child, …)`. Falsy attributes and children are omitted. */
function createElement(selector, attributes, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = document.createElement(tagName);
  if (classNames.length) element.className = classNames.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const splitOnPattern = (text, source) => text.split(new RegExp(`(${source})`, "i"));

function highlightMatches(text) {
  if (!state.terms.length) return text;
  return splitOnPattern(text, state.terms.map((term) => term.pattern.source).join("|"))
    .map((part, index) => (index % 2 ? createElement("mark", {}, part) : part));
}

/** Highlight the named values that `valuePattern` matches, and the search terms. */
function highlightValues(text, valuePattern) {
  if (!valuePattern) return highlightMatches(text);
  return splitOnPattern(text, valuePattern)
    .map((part, index) => (index % 2 ? createElement("span.named-value", {}, highlightMatches(part)) : highlightMatches(part)));
}

/** Render `code` and **bold** as the spec shows them. The asterisks of a glob are kept. */
function renderInlineMarkdown(text, valuePattern) {
  const parts = text.split(/`([^`]+)`|(?<![\w/*])\*\*(\p{L}[^*`/]{0,200})\*\*/u);
  const tagNames = [null, "code", "strong"];
  const nodes = parts.map((part, index) => {
    const content = part && highlightValues(part, valuePattern);
    return content && tagNames[index % 3] ? createElement(tagNames[index % 3], {}, content) : content;
  });
  return createElement("span.text", { dir: "auto" }, nodes);
}

const renderSymbol = (status) => data.signs[status] && createElement("i", { "aria-hidden": "true" }, data.signs[status]);

function renderBadge(status, label = translate(status), isCounted = true) {
  const title = !isCounted && translate("Not counted: the gate does not judge this item itself");
  return createElement(isCounted ? "span.badge" : "span.badge.uncounted", { "data-status": status, title },
    renderSymbol(status), label);
}

const renderItemBadge = (item) => renderBadge(item.status, undefined, Boolean(item.gated));

function renderLocation({ file, line }, label) {
  if (!file) return "";
  const urlSuffix = data.files[file][1];
  const text = label ?? highlightMatches(formatLocation({ file, line }));
  if (!urlSuffix) return createElement("span.location", {}, text);
  const href = `${data.blobs}${urlSuffix}${line ? `#L${line}` : ""}`;
  return createElement("a.location", { href, target: "_blank", rel: "noopener" }, text);
}

const renderTestLocation = (test) => renderLocation(test) || createElement("span", {}, translate("only in a report"));

const renderRowLink = (target, label) =>
  createElement("a.id", { href: formatFragment([["at", target]]), "data-target": target, title: translate("Link to this row") },
    highlightMatches(label));

/** Render the first `initialCount` of `records`, and the rest on demand. A printout has all of them. */
function renderPagedList(key, records, renderRow, initialCount, pageSize = PAGE_SIZE) {
  const list = createElement("ul", {});
  const button = createElement("button.more", { type: "button", click: showNextPage });
  function appendRows(count) {
    const start = list.childElementCount;
    // A button for one or two more rows would take as much space as they do.
    const end = records.length - start <= count + 2 ? records.length : start + count;
    for (const record of records.slice(start, end)) list.append(renderRow(record));
    button.hidden = end === records.length;
    button.textContent = translate("Show more ({count} left)", { count: records.length - end });
  }
  function showNextPage() {
    const start = list.childElementCount;
    appendRows(pageSize);
    expandedRowCounts.set(key, list.childElementCount);
    Object.assign(list.children[start], { tabIndex: -1 }).focus();
  }
  appendRows(state.isPrinting ? Infinity : Math.max(initialCount, expandedRowCounts.get(key) ?? 0));
  return createElement("div", {}, list, !button.hidden && button);
}

const renderMessage = (text) => text && createElement("pre", {}, highlightMatches(text));

const renderCandidates = (item) =>
  getCandidates(item).map((test) =>
    createElement("p.candidate", {},
      createElement("span.quiet", {}, translate("Likely test:")), " ", highlightMatches(getTestName(test)), " ", renderLocation(test)));

function renderGapRow(item) {
  const frame = getTests(item).find((test) => test.failures)?.failures[0].frames?.[0];
  return createElement("li.row", { "data-status": item.status },
    createElement("div", {},
      createElement("p.lead", {}, renderRowLink(getRef(item), getRef(item)), renderBadge(item.status)),
      createElement("p.excerpt", {}, renderInlineMarkdown(item.text)),
      item.candidates ? renderCandidates(item) : item.cause && createElement("p.cause", {}, highlightMatches(item.cause)),
      createElement("p.meta", {}, renderLocation({ file: item.spec.file, line: item.line }), frame && renderLocation(frame))));
}

function renderOrphanRow(test) {
  return createElement("li.row", { "data-at": getTestId(test), "data-status": test.status },
    createElement("div", {},
      createElement("p.lead", {},
        renderRowLink(getTestId(test), getTestName(test)), test.status !== "linked" && renderBadge(test.status)),
      test.display && createElement("p", {}, highlightMatches(test.display)),
      createElement("p.meta", {}, renderTestLocation(test)),
      test.status === "failed" && renderFailures(test)));
}

/** Render each failing case with its stack frames, or else the reason for the test's status. */
function renderFailures(test) {
  if (!test.failures) return renderMessage(test.why);
  const renderFailure = (failure) =>
    createElement("li.failure", {},
      createElement("p.meta", {},
        failure.name && createElement("b", {}, highlightMatches(failure.name)),
        failure.frames && createElement("span", {}, translate("Failed at"), " ", renderLocation(failure.frames[0])),
        failure.frames?.slice(1).map((frame) => renderLocation(frame))),
      renderMessage(failure.message));
  return renderPagedList(`failures ${getTestId(test)}`, test.failures, renderFailure, 10);
}

function renderFindingRow(finding) {
  return createElement("li.row", { "data-status": finding.status },
    renderBadge(finding.status),
    createElement("div", { lang: "en" },
      createElement("p", {}, renderInlineMarkdown(finding.message)),
      renderMessage(finding.detail),
      finding.hint && createElement("p.hint", {}, renderInlineMarkdown(finding.hint)),
      createElement("p.meta", {}, createElement("span.id", {}, highlightMatches(finding.rule)), renderLocation(finding))));
}

function renderChangeRow({ kind, ref, before, after }) {
  return createElement("li.row", {},
    renderBadge(kind === "removed" ? "link-lost" : kind, translate(kind.replace("-", " "))),
    createElement("div", {},
      kind === "removed" ? createElement("span.id", {}, highlightMatches(ref)) : renderRowLink(ref, ref),
      before && createElement("p", {}, createElement("del", {}, renderInlineMarkdown(before))),
      after && createElement("p", {}, renderInlineMarkdown(after))));
}

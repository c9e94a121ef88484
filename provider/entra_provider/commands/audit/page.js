"use strict";
// Every name reaches the page through textContent, and none through markup.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 200, MOST_ROLES = 300, MOST_LINES = 1000, MOST_BOXES = 120, NAMES_IN_A_BOX = 3;
const BOX = { width: 240, line: 16, padding: 7, gap: 10, between: 150, margin: 12 };

const grants = data.grants.map(([holder, own, further, label, unmanaged]) => ({
  holder, unmanaged, own: data.texts[own], further: data.texts[further], label: data.texts[label],
}));
const rows = data.rows.map(([principal, target, ...paths]) => ({
  principal: data.principals[principal],
  target,
  paths: paths.map(([terms, ...steps]) => ({ terms: data.terms[terms], steps: steps.map((at) => grants[at]) })),
}));
const view = { target: data.targets.length ? 0 : null, shown: PAGE };

const byId = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function element(name, text = "", className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
  made.textContent = text;
  return made;
}

// Searching

function matcher(word) {
  const known = new Map();
  const has = (text) => {
    if (!known.has(text)) known.set(text, plain(text).includes(word));
    return known.get(text);
  };
  return (row) => has(row.principal.name) || row.principal.id === word || has(data.targets[row.target].name)
    || row.paths.some((path) => path.terms.some(has) || path.steps.some((step) => has(step.own)));
}

function matchingRows() {
  const tests = plain(byId("search").value).split(/\s+/).filter(Boolean).map(matcher);
  if (byId("privileged").checked) tests.push((row) => data.targets[row.target].privileged);
  if (byId("flagged").checked) tests.push((row) => row.principal.flagged);
  if (byId("unmanaged").checked) tests.push((row) => row.paths.some((path) => path.steps.some((step) => step.unmanaged)));
  return rows.filter((row) => tests.every((test) => test(row)));
}

// The list of roles, and the table

function roleButton(name, holders, target) {
  const button = element("button", "", data.targets[target]?.privileged ? "privileged" : "");
  button.append(element("span", name), element("span", holders.toLocaleString("en")));
  button.setAttribute("aria-current", target === view.target);
  button.addEventListener("click", () => {
    show({ target });
    byId("roles").querySelector("[aria-current=true]").focus({ preventScroll: true });
  });
  return button;
}

function showRoles(matching) {
  const holders = new Map();
  matching.forEach((row) => holders.set(row.target, (holders.get(row.target) ?? 0) + 1));
  const buttons = [...holders].slice(0, MOST_ROLES).map(([at, number]) => roleButton(data.targets[at].name, number, at));
  const rest = holders.size > MOST_ROLES ? [element("p", `Search to see ${count(holders.size - MOST_ROLES, "other")}.`)] : [];
  byId("roles").replaceChildren(roleButton("Everything", matching.length, null), ...buttons, ...rest);
}

function pathCell(path) {
  const cell = element("td");
  path.steps.forEach((step, at) => {
    cell.append(at ? ", " : "", element("span", at ? step.further : step.own, step.unmanaged ? "unmanaged" : ""));
  });
  cell.append(...path.terms.slice(4).map((limit) => element("div", limit, "limit")));
  return cell;
}

function tableRows(row) {
  return row.paths.map((path, at) => {
    const line = element("tr", "", at ? "also" : "");
    line.append(element("td", at ? "also" : row.principal.name, !at && row.principal.flagged ? "flagged" : ""));
    if (view.target === null) line.append(element("td", at ? "" : data.targets[row.target].name));
    line.append(...path.terms.slice(1, 4).map((text) => element("td", text, "short")), pathCell(path));
    return line;
  });
}

// The picture: a tree from the role through its groups. People who come in the same way share a box.

function graphOf(chosen) {
  const root = { sort: "role", names: [{ name: data.targets[view.target].name }], children: [] };
  const boxes = new Map(), edges = new Map();
  let omitted = 0;
  for (const row of chosen) {
    for (const path of row.paths) {
      let parent = root, parentKey = "role";
      for (let at = path.steps.length - 1; at >= 0 && parent; at--) {
        const step = path.steps[at], holder = data.principals[step.holder];
        const key = at ? `group ${step.holder}` : `people ${parentKey} ${step.label} ${step.unmanaged}`;
        if (!boxes.has(key) && boxes.size < MOST_BOXES) {
          boxes.set(key, { sort: at ? "group" : "people", holders: new Set(), children: [] });
          parent.children.push(boxes.get(key));
        }
        const box = boxes.get(key);
        box?.holders.add(holder);
        if (box) edges.set(`${key} ${parentKey} ${step.label}`, { box, parent, step });
        else omitted++;
        [parent, parentKey] = [box, key];
      }
    }
  }
  for (const box of boxes.values()) {
    const all = [...box.holders], more = all.length - NAMES_IN_A_BOX;
    box.names = more > 1 ? [...all.slice(0, NAMES_IN_A_BOX), { name: `and ${count(more, "other")}` }] : all;
  }
  return { root, boxes: [root, ...boxes.values()], edges: [...edges.values()], omitted };
}

function place(box, column, top) {
  box.x = BOX.margin + column * (BOX.width + BOX.between);
  box.y = top;
  box.height = box.names.length * BOX.line + 2 * BOX.padding;
  const below = box.children.reduce((next, child) => place(child, column + 1, next), top);
  return Math.max(below, top + box.height + BOX.gap);
}

function drawBox(box) {
  const group = shape("g", { class: box.sort });
  group.append(shape("rect", { x: box.x, y: box.y, width: BOX.width, height: box.height, rx: 4 }));
  box.names.forEach(({ name, flagged }, at) => {
    const y = box.y + BOX.padding + (at + 0.75) * BOX.line;
    group.append(shape("text", { x: box.x + BOX.padding, y, class: flagged ? "flagged" : "" }, name));
  });
  group.append(shape("title", {}, box.names.map((each) => each.name).join("\n")));
  return group;
}

function drawEdge({ box, parent, step }, labelled) {
  const middle = BOX.padding + BOX.line / 2, left = parent.x + BOX.width, bend = left + 24;
  const from = box.y + middle + labelled * 13, to = parent.y + middle;
  const classes = ["edge", step.label.startsWith("eligible") && "eligible", step.unmanaged && "unmanaged"];
  const group = shape("g", { class: classes.filter(Boolean).join(" ") });
  const course = `M${box.x},${from} H${Math.min(bend + 16, box.x)} C${bend},${from} ${bend},${from} ${bend},${(from + to) / 2} S${bend},${to} ${left},${to}`;
  group.append(shape("path", { d: course }), shape("text", { x: box.x - 6, y: from - 3 }, step.label));
  return group;
}

function shorten(text) {
  const letters = [...text.textContent].slice(0, 80);
  while (text.getComputedTextLength() > BOX.width - 2 * BOX.padding && letters.length) {
    letters.pop();
    text.textContent = `${letters.join("")}\u2026`;
  }
}

function showPicture(chosen) {
  byId("figure").hidden = view.target === null;
  if (view.target === null) return;
  const { root, boxes, edges, omitted } = graphOf(chosen);
  const height = place(root, 0, BOX.margin) + BOX.margin;
  const width = Math.max(...boxes.map((box) => box.x)) + BOX.width + BOX.margin;
  const picture = shape("svg", { width, height, role: "img", "aria-label": `The paths to ${root.names[0].name}` });
  const leaving = new Map();
  for (const edge of edges) {
    picture.append(drawEdge(edge, leaving.get(edge.box) ?? 0));
    leaving.set(edge.box, (leaving.get(edge.box) ?? 0) + 1);
  }
  picture.append(...boxes.map(drawBox));
  byId("picture").replaceChildren(picture);
  picture.querySelectorAll("g:not(.edge) > text").forEach(shorten);
  byId("caption").textContent = [
    "Each box gets what is to its left. A dashed line needs an activation.",
    data.hasStacks ? "A red line was made by hand." : "",
    omitted ? `Not drawn: ${count(omitted, "path")}. Search to narrow the picture.` : "",
  ].join(" ");
}

function show(changes) {
  Object.assign(view, { shown: PAGE }, changes);
  const matching = matchingRows();
  if (!matching.some((row) => row.target === view.target)) view.target = null;
  const chosen = view.target === null ? matching : matching.filter((row) => row.target === view.target);
  const target = data.targets[view.target];
  showRoles(matching);
  byId("title").textContent = target ? target.name + (target.privileged ? " (privileged)" : "") : "Everything";
  showPicture(chosen);
  byId("what").hidden = view.target !== null;
  const partly = chosen.length > view.shown ? `, of which the first ${view.shown.toLocaleString("en")} are shown` : "";
  byId("count").textContent = `${count(chosen.length, target ? "principal" : "row")}${partly}.`;
  byId("rows").replaceChildren(...chosen.slice(0, view.shown).flatMap(tableRows));
  byId("more").hidden = !partly;
}

function section([title, lines]) {
  const details = element("details"), list = element("ul");
  list.append(...lines.slice(0, MOST_LINES).map((line) => element("li", line)));
  if (lines.length > MOST_LINES) list.append(element("li", `and ${count(lines.length - MOST_LINES, "other")}`));
  details.append(element("summary", `${title} (${lines.length.toLocaleString("en")})`), list);
  return details;
}

byId("heading").textContent = `${data.heading}.`;
byId("command").textContent = data.command;
byId("summary").textContent = data.summary.join(" ");
byId("summary").classList.toggle("incomplete", !data.isComplete);
byId("sections").append(...data.sections.map(section));
if (!data.isComplete) byId("sections").lastChild.open = true;
byId("notes").append(...data.notes.map((note) => element("p", note)));
byId("unmanaged-filter").hidden = !data.hasStacks;
byId("filters").addEventListener("submit", (event) => event.preventDefault());
// A search is of everything: staying on one role would hide what else the person holds.
byId("filters").addEventListener("input", (event) => show(event.target.id === "search" ? { target: null } : {}));
byId("more").addEventListener("click", () => show({ shown: view.shown + PAGE }));
show({});

"use strict";
// Every name reaches the page through textContent, and none through markup.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 200, MOST_ROLES = 300, MOST_LINES = 1000, MOST_BRANCHES = 40, OPEN_LINES = 16, NAMES_IN_A_BOX = 2;
const BOX = { height: 24, pitch: 30, indent: 140, padding: 8, margin: 10 };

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

// The picture: a tree from the role down through its groups. People who come in the same way share a box.

const newBox = (sort, step, name) => ({ sort, step, name, people: new Set(), children: new Map(), isOpen: false });

function treeOf(chosen) {
  const root = newBox("role", null, data.targets[view.target].name);
  for (const row of chosen) {
    for (const path of row.paths) {
      let box = root;
      for (let at = path.steps.length - 1; at >= 0; at--) {
        const step = path.steps[at], key = at ? step : `${step.label} ${step.unmanaged}`;
        if (!box.children.has(key)) box.children.set(key, newBox(at ? "group" : "people", step, data.principals[step.holder].name));
        box = box.children.get(key);
        box.people.add(row.principal);
      }
    }
  }
  return root;
}

function childrenOf(box) {
  const all = [...box.children.values()], people = all.filter((each) => each.sort === "people");
  const groups = all.filter((each) => each.sort === "group").sort((a, b) => b.people.size - a.people.size);
  const rest = groups.length - MOST_BRANCHES;
  const more = rest > 0 ? [newBox("more", null, `and ${count(rest, "other group")}. Search to narrow the picture.`)] : [];
  return [...people, ...groups.slice(0, MOST_BRANCHES), ...more];
}

function openWhatFits(root) {
  let lines = 1;
  for (const waiting = [root]; waiting.length;) {
    const box = waiting.shift(), children = childrenOf(box);
    box.isOpen = box === root || lines + children.length <= OPEN_LINES;
    if (box.isOpen) {
      lines += children.length;
      waiting.push(...children.filter((each) => each.sort === "group"));
    }
  }
}

function captionOf(box) {
  if (box.sort === "group") return `${box.isOpen ? "\u25be" : "\u25b8"} ${box.name}: ${count(box.people.size, "principal")}`;
  if (box.sort !== "people") return box.name;
  const names = [...box.people].slice(0, NAMES_IN_A_BOX).map((each) => each.name), more = box.people.size - names.length;
  return more ? `${count(box.people.size, "principal")}: ${names.join(", ")}, \u2026` : names.join(", ");
}

function drawBox(box, x, y, root) {
  const group = shape("g", { class: box.sort, transform: `translate(${x} ${y})` });
  const isFlagged = box.sort === "people" && [...box.people].some((each) => each.flagged);
  group.append(
    shape("rect", { height: BOX.height, rx: 4 }),
    shape("text", { x: BOX.padding, y: BOX.height / 2 + 4, class: isFlagged ? "flagged" : "" }, captionOf(box)),
  );
  if (box.sort === "group") {
    Object.entries({ role: "button", tabindex: 0, "aria-expanded": box.isOpen }).forEach((each) => group.setAttribute(...each));
    const toggle = () => {
      box.isOpen = !box.isOpen;
      drawTree(root).get(box).focus({ preventScroll: true });
    };
    group.addEventListener("click", toggle);
    group.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
  }
  return group;
}

function drawEdge(step, x, top, y) {
  const classes = ["edge", step?.label.startsWith("eligible") && "eligible", step?.unmanaged && "unmanaged"];
  const group = shape("g", { class: classes.filter(Boolean).join(" ") }), trunk = x - BOX.indent + 12, level = y + BOX.height / 2;
  group.append(
    shape("path", { class: "trunk", d: `M${trunk},${top} V${level}` }),
    shape("path", { d: `M${trunk},${level} H${x}` }),
    shape("text", { x: trunk + 6, y: level - 4 }, step?.label ?? ""),
  );
  return group;
}

function drawTree(root) {
  const picture = shape("svg", { role: "group", "aria-label": `The paths to ${root.name}` }), drawn = new Map();
  for (const waiting = [[root, BOX.margin, 0]]; waiting.length;) {
    const [box, x, top] = waiting.pop(), y = BOX.margin + drawn.size * BOX.pitch;
    if (box !== root) picture.append(drawEdge(box.step, x, top, y));
    drawn.set(box, picture.appendChild(drawBox(box, x, y, root)));
    if (box.isOpen) waiting.push(...childrenOf(box).reverse().map((each) => [each, x + BOX.indent, y + BOX.height]));
  }
  picture.setAttribute("height", drawn.size * BOX.pitch + BOX.margin);
  byId("picture").replaceChildren(picture);
  const widths = [...drawn.values()].map((each) => each.lastChild.getComputedTextLength() + 2 * BOX.padding);
  [...drawn.values()].forEach((each, at) => each.firstChild.setAttribute("width", widths[at]));
  picture.setAttribute("width", picture.getBBox().width + 2 * BOX.margin);
  return drawn;
}

function showPicture(chosen) {
  byId("figure").hidden = view.target === null;
  if (view.target === null) return;
  const root = treeOf(chosen);
  openWhatFits(root);
  drawTree(root);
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
byId("unmanaged-filter").hidden = byId("unmanaged-legend").hidden = !data.hasStacks;
byId("filters").addEventListener("submit", (event) => event.preventDefault());
// A search is of everything: staying on one role would hide what else the person holds.
byId("filters").addEventListener("input", (event) => show(event.target.id === "search" ? { target: null } : {}));
byId("more").addEventListener("click", () => show({ shown: view.shown + PAGE }));
show({});

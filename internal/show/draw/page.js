"use strict";
// Every hop and cause was worked out when the page was written. This script shows
// those that the address asks for; html_routes.go describes its data.
const overview = document.querySelector(".overview");
const notice = document.querySelector(".notice");
const announcer = document.querySelector(".announcer");
const sections = [...document.querySelectorAll("section.package")];
const pageTitle = document.title;

function element(tag, className, ...children) {
  const e = document.createElement(tag);
  if (className) e.className = className;
  e.append(...children);
  return e;
}

function link(address, className, ...children) {
  const a = element("a", className, ...children);
  a.setAttribute("href", address);
  return a;
}

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

// parts splits an address into package, bundle and channel.
function parts(address) {
  const decode = (part) => {
    try {
      return decodeURIComponent(part);
    } catch {
      return part; // a stray percent sign
    }
  };
  return address.replace(/^#/, "").split("/").map(decode);
}

// The data of a package is read when it is first needed, and its indexes become references.
const loaded = new Map();
function load(section) {
  if (loaded.has(section)) return loaded.get(section);
  const { channels, bundles, nodes, hops } = JSON.parse(section.querySelector("script").textContent);
  const cards = [];
  for (const card of section.querySelectorAll(".causes .finding")) cards[card.dataset.index] = card;
  for (const item of [channels, bundles, nodes, hops].flat()) item.causes = (item.causes ?? []).map((i) => cards[i]);
  for (const hop of hops) {
    Object.assign(hop, { from: bundles[hop.from], bundle: bundles[hop.bundle], channel: channels[hop.channel], node: nodes[hop.node], next: hops[hop.next] });
  }
  section.querySelectorAll(".lane > a").forEach((anchor, i) => {
    const node = nodes[i];
    Object.assign(node, { anchor, address: anchor.getAttribute("href"), bundle: bundles[node.bundle], channel: channels[node.channel], hop: hops[node.hop], way: hops[node.way] });
    if (node.blocked) node.blocked.node = nodes[node.blocked.node];
  });
  loaded.set(section, nodes);
  return nodes;
}

// findNode takes a bundle's name, or failing that its version.
function findNode(section, name, channel) {
  const nodes = load(section).filter((node) => !channel || node.channel.name === channel);
  const named = nodes.filter((node) => parts(node.address)[1] === name);
  const all = named.length ? named : nodes.filter((node) => node.bundle.label === name);
  return all.find((node) => parts(node.address).length === 2) ?? all[0];
}

// routeFrom lists the hops that OLM makes by itself, and those of the way onward.
function routeFrom(start) {
  const own = [];
  const met = new Set();
  let end = start;
  for (; end.hop && !met.has(end); end = end.hop.node) {
    met.add(end);
    own.push(end.hop);
  }
  const onward = [];
  for (let hop = start.way; hop; hop = hop.next) onward.push(hop);
  return { start, end, own, onward, hops: own.concat(onward) };
}

// ending says how a cluster's own hops end, as words that follow "it".
function ending({ start, end, own }) {
  const downgrades = own.filter((hop) => hop.downgrade).length;
  const made = [[own.length - downgrades, "upgrade"], [downgrades, "downgrade"]].filter(([n]) => n).map(([n, noun]) => count(n, noun));
  const after = `after ${made.join(" and ")}`;
  const at = end.bundle.label;
  switch (start.outcome) {
    case "head":
      if (start.channel.deadEnd) return own.length ? `reaches a dead end on ${at} ${after}` : "is at a dead end";
      return own.length ? `reaches the head, ${at}, ${after}` : "is on the head";
    case "stuck":
      return own.length ? `is stranded on ${at} ${after}` : "is stranded, and never upgrades";
    case "loop":
      return `upgrades in circles, back to ${at}`;
    case "unresolvable":
      return "gets no upgrade";
    default:
      return "goes where its version decides, and the catalog does not give that";
  }
}

const isGrave = (card) => card.matches(".error, .warning");

// verdict returns the tone of an answer, and its sentences.
function verdict(route) {
  const { start, own, onward } = route;
  const failing = own.find((hop) => hop.fails);
  const sentences = failing
    ? [`This cluster gets no further than ${failing.from.label}: the hop to ${failing.bundle.label} will not install.`, `Past that, it ${ending(route)}.`]
    : [`This cluster ${ending(route)}.`];
  if (start.channel.problem) sentences.push(`${start.channel.problem}.`);
  const last = onward.at(-1);
  const failingOnward = onward.find((hop) => hop.fails);
  if (last) {
    const changes = onward.filter((hop) => hop.change).length;
    const but = failingOnward ? `, but the hop to ${failingOnward.bundle.label} will not install` : last.channel.deadEnd ? ", which is a dead end" : "";
    const held = onward.find((hop) => hop.early);
    const hold = held ? ` and a hold on ${held.from.label}` : "";
    sentences.push(`With ${count(changes, "change")} of channel${hold}, the way leads on to ${last.bundle.label} in ${last.channel.name}${but}.`);
  }
  if (start.before) sentences.push(start.before);

  let tone = "fine";
  if (!start.outcome) tone = "note";
  else if (failing || start.outcome !== "head" || own.some((hop) => hop.downgrade)) tone = "error";
  else if (start.channel.deadEnd || last?.channel.deadEnd) tone = "deadend";
  else if (route.hops.some((hop) => hop.causes.concat(hop.bundle.causes).some(isGrave))) tone = "warning";
  if (tone === "warning" && !failingOnward) sentences.push("It may meet the problems that are listed after its hops.");
  return { tone, sentences };
}

const hopBadges = [
  ["downgrade", "downgrade", "error"],
  ["fails", "will not install", "error"],
  ["mayFail", "may fail", "warning"],
  ["deprecated", "deprecated", "warning"],
];

function hopList(className, hops, first) {
  const list = element("ol", `hops ${className}`);
  for (const hop of hops) {
    const { label, name } = hop.bundle;
    const version = hop.node ? link(hop.node.address, "version", label) : element("span", "version", label);
    version.title = name;
    const badges = hopBadges.filter(([key]) => hop[key]).map(([, text, tone]) => element("span", `badge ${tone}`, text));
    const item = element("li", "", element("div", "hop", version, ...badges, element("span", "via", hop.via)));
    item.dataset.number = first++;
    if (hop.change) {
      const when = hop.early ? `Hold it on ${hop.from.label} with Manual approval, and` : `On ${hop.from.label},`;
      item.prepend(element("div", "switch", `${when} change to channel `, element("b", "", hop.channel.name)));
    }
    list.append(item);
  }
  return list;
}

// causesOf returns the cards that explain the verdict, and those of the other
// problems on the way. Each fault has one.
function causesOf({ start, hops, onward }) {
  const met = new Set();
  const fresh = (cards) => cards.filter((card) => !met.has(card.dataset.fault) && met.add(card.dataset.fault)).map((card) => card.cloneNode(true));
  const atFault = hops.filter((hop) => hop.fails || hop.downgrade);
  const ends = [["head", "unresolvable"].includes(start.outcome) && start.channel, onward.at(-1)?.channel];
  const why = fresh([start, ...atFault, ...ends].flatMap((item) => item?.causes ?? []));
  return { why, others: fresh([start.bundle, ...hops.flatMap((hop) => [hop, hop.bundle])].flatMap((item) => item.causes)) };
}

function caveats({ start, hops }) {
  const notes = [];
  const unchecked = hops.filter((hop) => hop.unchecked).length;
  if (unchecked) notes.push(`Whether ${count(unchecked, "hop")} will install was not checked, as the objects are in images.`);
  if (start.bundle.depends || hops.some((hop) => hop.bundle.depends)) {
    notes.push("Dependencies may hold a hop back. This page leaves them aside, and olmgraph path does not.");
  }
  return notes.map((note) => element("p", "coverage", note));
}

function showAnswer(section, route) {
  const { start, own, onward } = route;
  const { why, others } = causesOf(route);
  const { tone, sentences } = verdict(route);
  const close = link(section.dataset.address, "close", "Close");
  const heading = element("h2", "", element("span", "version", start.bundle.label), " ", element("small", "", `${section.dataset.name} · ${start.channel.name}`));
  const answer = section.querySelector(".answer");
  answer.replaceChildren(element("div", "heading", heading, close), element("div", `verdict ${tone}`, ...sentences.map((s) => element("p", "", s))));
  const part = (title, items) => {
    if (title) answer.append(element("h3", "", title));
    for (const item of items) answer.append(item);
  };
  part("", why);
  if (own.length) part("What OLM does by itself", [hopList("own", own, 1)]);
  if (onward.length) {
    const made = own.findIndex((hop) => hop.bundle === onward[0].from) + 1;
    part("The shortest way on", [hopList("onward", onward, onward[0].from === start.bundle ? 1 : made + 1)]);
  }
  if (others.length) part("Also on this route", others);
  part("", caveats(route));
  announcer.textContent = `${start.bundle.label} in ${start.channel.name}. ${sentences.join(" ")}`;
}

// light picks a route out of the drawing, or with none puts the drawing back.
function light(section, route) {
  const overlay = section.querySelector(".overlay");
  overlay.replaceChildren();
  section.querySelectorAll(".lit").forEach((anchor) => anchor.classList.remove("lit"));
  section.querySelector("[aria-current]")?.removeAttribute("aria-current");
  section.classList.toggle("chosen", Boolean(route));
  const draw = (node, line, sort) => {
    node?.anchor.classList.add("lit");
    if (!line) return;
    const path = document.createElementNS(overlay.namespaceURI, "path");
    path.setAttribute("class", `edge ${sort}`);
    path.setAttribute("d", line);
    overlay.append(path);
  };
  if (route) {
    draw(route.start);
    route.start.anchor.setAttribute("aria-current", "true");
    for (const hop of route.hops) draw(hop.node, hop.line, hop.fails || hop.downgrade ? "fault" : hop.change ? "bridge" : "taken");
    if (route.end.blocked) draw(route.end.blocked.node, route.end.blocked.line, "fault");
  }
  section.querySelector(".of-fault").hidden = !overlay.querySelector(".fault");
}

// reveal scrolls the graph, and nothing else, to an element that is out of its view.
function reveal(section, target) {
  const scroller = section.querySelector(".scroller");
  const view = scroller.getBoundingClientRect();
  const box = target.getBoundingClientRect();
  const top = section.querySelector(".names").getBoundingClientRect().bottom;
  if (box.left < view.left || box.right > view.left + scroller.clientWidth) {
    scroller.scrollLeft += box.left - view.left - Math.max(0, (scroller.clientWidth - box.width) / 2);
  }
  if (target.matches("a") && (box.top < top || box.bottom > view.top + scroller.clientHeight)) {
    scroller.scrollTop += box.top - view.top - scroller.clientHeight * 0.7; // routes lead upwards
  }
}

// showPackage shows the answer for a node, or with none the summary.
function showPackage(section, node, arriving) {
  const answer = section.querySelector(".answer");
  const route = node && routeFrom(node);
  // The link that led here is about to be hidden, unless it is in the graph.
  const focusIsLost = document.activeElement.matches(".side a, .overview a");
  const previous = section.querySelector("[aria-current]");
  light(section, route);
  answer.hidden = !node;
  section.querySelector(".summary").hidden = Boolean(node);
  if (!node) {
    if (focusIsLost) previous?.focus({ preventScroll: true });
    const names = [...section.querySelectorAll(".names > div")];
    const preferred = names.find((name) => name.querySelector("small")?.textContent.startsWith("default"));
    if (arriving && preferred) reveal(section, preferred);
    return;
  }
  showAnswer(section, route);
  const last = route.hops.at(-1)?.node;
  if (arriving && last) reveal(section, last.anchor);
  reveal(section, node.anchor);
  if (focusIsLost) node.anchor.focus({ preventScroll: true });
  // Where the answer is beneath the graph, show as much of it and the legend as fits.
  section.querySelector(".key").scrollIntoView({ block: "nearest" });
  if (answer.getBoundingClientRect().top < document.querySelector(".bar").offsetHeight) answer.scrollIntoView({ block: "start" });
}

// show makes the page follow its address.
function show() {
  const [name, bundle, channel] = parts(location.hash);
  const asked = sections.find((section) => section.dataset.name === name);
  const view = asked ?? overview ?? sections[0];
  const node = asked && bundle ? findNode(asked, bundle, channel) : undefined;
  const arriving = !view.classList.contains("shown");
  document.querySelector(".shown")?.classList.remove("shown");
  view.classList.add("shown");
  document.querySelector(".home")?.toggleAttribute("hidden", view === overview);

  notice.textContent = "";
  if (name && !asked) notice.textContent = `This page has no package ${name}.`;
  else if (bundle && !node) notice.textContent = `This page has no version ${bundle} of ${name}${channel ? ` in channel ${channel}` : ""}.`;
  notice.hidden = !notice.textContent;
  announcer.textContent = "";
  document.title = [[view.dataset.name, node?.bundle.label].join(" ").trim(), pageTitle].filter(Boolean).join(" · ");
  scrollTo(0, 0);
  if (view !== overview) showPackage(view, node, arriving);
}

// fit scales a drawing to its window, though a long one not so far that it is a mere line.
function fit(section) {
  const scroller = section.querySelector(".scroller");
  const sheet = section.querySelector(".sheet");
  const { width, height } = sheet.querySelector("svg").viewBox.baseVal;
  const tall = (scroller.offsetHeight - sheet.querySelector(".names").offsetHeight - 4) / height;
  const scale = Math.min(1, (scroller.clientWidth - 1) / width, Math.max(tall, 0.3));
  sheet.style.setProperty("--scale", section.classList.contains("fitted") ? scale : 1);
}

function search(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  for (const list of overview.querySelectorAll(".packages, .problems")) {
    const rows = [...list.querySelectorAll("[data-words]")];
    rows.forEach((row) => (row.hidden = !matches(row.dataset.words)));
    list.querySelector(".empty").hidden = rows.some((row) => !row.hidden);
  }
  // Only a query with a digit can mean a version.
  const mostListed = 12;
  const versions = overview.querySelector(".versions");
  const found = (/\d/.test(text) ? sections : []).flatMap((section) =>
    load(section).filter(({ bundle }) => matches(`${section.dataset.name} ${bundle.name} ${bundle.label}`)).map((node) => [section.dataset.name, node]));
  const rows = found.slice(0, mostListed).map(([name, node]) =>
    element("li", "", link(node.address, "", element("span", "", element("b", "", node.bundle.label), element("small", "", `${name} · ${node.channel.name}`)))));
  versions.querySelector("h2").replaceChildren("Versions ", element("small", "", found.length > mostListed ? `the first ${mostListed} of ${found.length}` : ""));
  versions.querySelector("ul").replaceChildren(...rows);
  versions.hidden = !found.length;
}

const shownPackage = () => document.querySelector(".package.shown");

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("resize", () => shownPackage() && fit(shownPackage()));
overview?.querySelector("input").addEventListener("input", (event) => search(event.target.value));
document.addEventListener("click", ({ target }) => {
  const section = shownPackage();
  if (target.matches(".fit")) {
    target.setAttribute("aria-pressed", section.classList.toggle("fitted"));
    fit(section);
    const chosen = section.querySelector("[aria-current]");
    if (chosen) reveal(section, chosen);
  } else if (target.closest("a")?.getAttribute("href") === location.hash) {
    show(); // the address stays, so no hashchange follows
  }
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && shownPackage()?.matches(".chosen")) location.hash = shownPackage().dataset.address;
});
show();

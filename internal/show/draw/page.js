"use strict";
// Every hop was worked out when the page was written; this only follows them.
const main = document.querySelector("main");
const panel = document.getElementById("path");
const hint = panel.firstElementChild;
const mostListed = 500;

function element(tag, text) {
  const e = document.createElement(tag);
  e.textContent = text;
  return e;
}

function clear() {
  main.querySelectorAll(".edge.lit").forEach((e) => e.remove());
  main.querySelectorAll(".lit").forEach((e) => e.classList.remove("lit"));
  main.classList.remove("chosen");
  panel.replaceChildren(hint);
}

function upgrades(hops) {
  return hops === 1 ? "1 upgrade" : `${hops} upgrades`;
}

function verdict(start, end, hops) {
  const after = `after ${upgrades(hops)}`;
  switch (start.fate) {
    case "head":
      return hops ? `reaches the head, ${end.name}, ${after}.` : "is on the head.";
    case "stuck":
      return hops ? `is stranded on ${end.name} ${after}.` : "is stranded: OLM finds no upgrade.";
    case "loop":
      return `upgrades in circles, back to ${end.name}.`;
    case "unresolvable":
      return "gets no upgrade: OLM cannot resolve this channel.";
    default:
      return "goes where its version decides, and the catalog does not give that.";
  }
}

function light(start) {
  const lane = start.closest(".lane");
  const nodes = lane.querySelectorAll(".node");
  const list = element("ol", "");
  let node = start;
  let hops = 0;
  while (!node.classList.contains("lit")) {
    node.classList.add("lit");
    const { next, via, line } = node.dataset;
    if (next === undefined) break;
    const path = document.createElementNS(lane.namespaceURI, "path");
    path.setAttribute("class", "edge lit");
    path.setAttribute("d", line);
    lane.append(path);
    node = nodes[next];
    if (++hops <= mostListed) list.append(element("li", `${node.dataset.name} by ${via}`));
  }
  main.classList.add("chosen");
  panel.replaceChildren(element("p", `In ${lane.dataset.channel}, a cluster on ${start.dataset.name} ${verdict(start.dataset, node.dataset, hops)}`));
  panel.append(list);
  if (hops > mostListed) panel.append(element("p", `… and ${hops - mostListed} more.`));
  if (start.dataset.onward) advise(start);
}

// advise lists the way onward, through changes of channel.
function advise(start) {
  const legs = JSON.parse(start.closest("section").dataset.legs);
  const list = element("ol", "");
  list.id = "onward";
  let at = start.dataset.change;
  let channel;
  let hops = 0;
  for (let leg = legs[start.dataset.onward]; leg; leg = legs[leg.next]) {
    let change = "";
    if (leg.early) change = `hold it on ${at} with Manual approval, and change to channel ${leg.channel}: `;
    else if (leg.channel !== channel) change = `on ${at}, change to channel ${leg.channel}: `;
    if (++hops <= mostListed) list.append(element("li", `${change}${leg.bundle} by ${leg.via}`));
    ({ bundle: at, channel } = leg);
  }
  panel.firstElementChild.after(element("p", `Changing channel leads on to ${at} in ${channel}, with ${upgrades(hops)} from ${start.dataset.change}.`));
  panel.append(element("p", "The shortest way on:"), list);
  if (hops > mostListed) panel.append(element("p", `… and ${hops - mostListed} more.`));
}

function choose(event) {
  const node = event.target.closest(".node");
  clear();
  if (node) light(node);
}

main.addEventListener("click", choose);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    clear();
  } else if ((event.key === "Enter" || event.key === " ") && event.target.matches(".node")) {
    event.preventDefault();
    choose(event);
  }
});

const menu = document.querySelector("select");
function showPackage() {
  clear();
  main.querySelectorAll("section").forEach((s, i) => (s.hidden = i !== menu.selectedIndex));
  main.scrollTo(0, 0);
}
if (menu) {
  menu.addEventListener("change", showPackage);
  showPackage();
}

"use strict";

// A snapshot is read long after it is built, so say how long.
const built = document.getElementById("built");
const days = Math.floor((Date.now() - Date.parse(built.dateTime)) / 86400000);
if (days >= 1) {
  built.append(`, ${days} ${days === 1 ? "day" : "days"} ago`);
  built.closest(".snapshot").classList.toggle("old", days >= 7);
}

// On a narrow screen, start the graph at the page's own entry.
const own = document.querySelector(".picture .focus");
if (own) {
  const scroller = own.closest(".scroller");
  const [inner, outer] = [own, scroller].map((element) => element.getBoundingClientRect());
  scroller.scrollLeft = inner.left - outer.left - (outer.width - inner.width) / 2;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    document.querySelector("input[type=search]").focus();
  }
});

// A window on a large picture, which can be scrolled, dragged and zoomed.
"use strict";

// A picture may shrink a little further if then all of it shows.
const legible = (scale) => (scale < 0.62 ? 0.75 : scale);

// screens is how tall it may grow, in heights of the window.
function newViewport(label, screens) {
  const canvas = el("div", { class: "canvas" });
  const extent = el("div", { class: "extent" }, canvas);
  const element = el("div", { class: "viewport", role: "group", "aria-label": label, tabindex: -1 }, extent);
  let size = { width: 1, height: 1 };
  let scale = 1;

  function setScale(wanted) {
    scale = Math.min(Math.max(wanted, 0.1), 2);
    canvas.style.transform = `scale(${scale})`;
    Object.assign(extent.style, { width: `${Math.floor(size.width * scale)}px`, height: `${Math.floor(size.height * scale)}px` });
  }
  const mostHeight = () => Math.max(innerHeight * screens, 320);
  const fittingScale = () => Math.min(1, (element.offsetWidth - 2) / size.width, (element.offsetHeight - 2) / size.height);
  const middle = (box) => ({ x: box.left + box.width / 2, y: box.top + box.height / 2 });

  function zoom(factor, around = middle(element.getBoundingClientRect())) {
    const [before, was] = [extent.getBoundingClientRect(), scale];
    setScale(scale * factor);
    const after = extent.getBoundingClientRect();
    element.scrollBy(after.left + ((around.x - before.left) * scale) / was - around.x, after.top + ((around.y - before.top) * scale) / was - around.y);
  }

  // show fits a new picture as far as it stays legible. With a place, it keeps the scale and holds an item there instead.
  function show(width, height, item, place) {
    size = { width, height };
    if (!place) {
      const across = legible(Math.min(1, (element.offsetWidth - 2) / width));
      element.style.height = `${Math.min(Math.max(Math.ceil(height * across) + 2, 200), mostHeight())}px`;
    }
    setScale(place ? scale : legible(fittingScale()));
    if (item) {
      const [is, wanted] = [middle(item.getBoundingClientRect()), middle(place || element.getBoundingClientRect())];
      element.scrollBy(is.x - wanted.x, is.y - wanted.y);
    }
  }

  const actions = [
    ["-", "−", "Zoom out", () => zoom(0.8)],
    ["+", "+", "Zoom in", () => zoom(1.25)],
    ["0", "Fit", "Show all of it", () => setScale(fittingScale())],
  ];
  // A plain wheel is left to scroll. A pinch arrives as a wheel with Ctrl.
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), { x: event.clientX, y: event.clientY });
  }, { passive: false });
  element.addEventListener("pointerdown", (event) => {
    const onScrollbar = event.target === element && (event.offsetX >= element.clientWidth || event.offsetY >= element.clientHeight);
    if (event.pointerType === "mouse" && event.button === 0 && !onScrollbar && !event.target.closest("a")) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) element.scrollBy(-event.movementX, -event.movementY);
  });

  const buttons = actions.map(([key, text, title, click]) => el("button", { type: "button", title: `${title} (${key})`, "aria-label": title, "data-shortcut": key, click }, text));
  return { element, canvas, show, controls: el("div", { class: "segments" }, buttons) };
}

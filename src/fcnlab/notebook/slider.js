// Turns each strip of labelled frames into a slider. Where scripts may not run, the strip stays.
for (const strip of document.querySelectorAll(".slider:not(.ready)")) {
  const frames = [...strip.children];
  const control = document.createElement("label");
  const name = document.createElement("span");
  const input = Object.assign(document.createElement("input"), {
    type: "range", min: 0, max: frames.length - 1, autocomplete: "off",
  });
  const move = () => {
    frames.forEach((frame, index) => (frame.style.display = index == input.value ? "" : "none"));
    name.textContent = frames[input.value].firstChild.textContent;
  };
  for (const frame of frames) frame.firstChild.style.display = "none";
  control.style.cssText = "display: flex; align-items: center; gap: 0.8em; margin-bottom: 0.4em";
  control.append(input, name);
  input.value = Math.floor(frames.length / 2);
  input.addEventListener("input", move);
  addEventListener("pageshow", () => setTimeout(move)); // After Back restores the input.
  move();
  strip.style.display = "block";
  strip.classList.add("ready");
  strip.prepend(control);
}

"use strict";

/** Scrolls `box`, and never the page, so that the start of `element` is in it. */
function reveal(element, box) {
  if (!element) return;
  const [inner, outer] = [element, box].map((it) => it.getBoundingClientRect());
  const [x, y] = [inner.left - outer.left, inner.top - outer.top];
  if (x < 0 || x > 0.9 * outer.width) box.scrollLeft += x - outer.width / 8;
  if (y < 0 || y > 0.9 * outer.height) box.scrollTop += y - outer.height / 2;
}

function revealFailure(run) {
  for (const box of run.querySelectorAll(".strip .scroll, .transcript, .waterfalls")) {
    reveal(box.querySelector(".failed"), box);
  }
}

/** Lets a run's timeline and transcript play its call, and follow it as it plays. */
function addPlayer(run) {
  const find = (selector) => run.querySelector(selector);
  const [audio, button, axis, playhead] = ["audio", ".play", ".axis", ".playhead"].map(find);
  const [from, until] = [Number(audio.dataset.from), Number(audio.dataset.until)];
  const seconds = Number(find(".strip").dataset.seconds);
  const lines = [...run.querySelectorAll(".line:is(.caller, .bot)[data-at]")];

  const resume = () =>
    audio.play().catch((error) => {
      if (error.name !== "AbortError") find("output").value = "This browser cannot play the call.";
    });
  let frame, current, stopAt;
  const playFrom = (at, end) => {
    if (at < from || at >= until) return;
    stopAt = end;
    audio.currentTime = at - from;
    resume();
  };
  const toggle = () => (audio.paused ? resume() : audio.pause());
  const stopAtTurnEnd = () => {
    if (stopAt === undefined || from + audio.currentTime < stopAt) return;
    stopAt = undefined;
    audio.pause();
  };
  const follow = () => {
    stopAtTurnEnd();
    const at = from + audio.currentTime;
    for (const end of ["x1", "x2"]) playhead.setAttribute(end, `${(100 * at) / seconds}%`);
    const line = audio.paused ? undefined : lines.findLast((line) => line.dataset.at <= at + 0.01);
    if (line !== current) {
      current?.classList.remove("current");
      line?.classList.add("current");
      reveal((current = line), find(".transcript"));
    }
    button.textContent = audio.paused ? "Play" : "Pause";
    cancelAnimationFrame(frame);
    if (audio.paused) return;
    reveal(playhead, axis.parentElement);
    frame = requestAnimationFrame(follow);
  };

  audio.controls = button.hidden = false;
  axis.classList.add("playable");
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    follow();
  });
  // A hidden tab plays on, but draws no frames.
  audio.addEventListener("timeupdate", stopAtTurnEnd);
  button.addEventListener("click", toggle);
  for (const turn of run.querySelectorAll(".play-turn")) turn.hidden = false;
  axis.addEventListener("click", (click) => {
    const box = axis.getBoundingClientRect();
    playFrom(((click.clientX - box.left) / box.width) * seconds);
  });
  find(".transcript")?.addEventListener("click", ({ target }) => {
    if (target.matches("button.at")) playFrom(Number(target.parentElement.dataset.at));
    if (target.matches(".play-turn")) {
      playFrom(Math.max(from, Number(target.dataset.from)), Number(target.dataset.until));
    }
  });
  run.addEventListener("toggle", () => run.open || audio.pause());
}

function addFilter(input) {
  input.hidden = false;
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const heading of document.querySelectorAll(".run > .heading")) {
      const text = heading.textContent.toLowerCase();
      heading.parentElement.hidden = !words.every((word) => text.includes(word));
    }
  });
}

/** Unfolds the run that holds `element`, even one that the filter hid, and scrolls to it. */
function openRun(element) {
  const run = element?.closest(".run");
  if (!run) return;
  [run.hidden, run.open] = [false, true];
  run.scrollIntoView();
}

const openLinkedRun = () => openRun(document.getElementById(location.hash.slice(1)));

document.addEventListener("pointerover", ({ target }) => {
  if (!target.matches(".event")) return;
  target.closest(".strip").querySelector("output").value = target.textContent;
});
for (const audio of document.querySelectorAll("audio")) addPlayer(audio.closest(".run"));
for (const run of document.querySelectorAll("details.run")) {
  run.addEventListener("toggle", () => run.open && revealFailure(run));
  if (run.open) revealFailure(run);
}
document.querySelectorAll("#filter").forEach(addFilter);
// A click on the link that the address already ends in changes no hash.
document.addEventListener("click", ({ target }) => target.matches("a.link") && openRun(target));
addEventListener("hashchange", openLinkedRun);
openLinkedRun();

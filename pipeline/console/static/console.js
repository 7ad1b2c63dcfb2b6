// A reply is logged just after the caller's words, so playing starts this many seconds earlier.
const LEAD_IN = 4;

const audio = document.querySelector("audio");
for (const button of document.querySelectorAll("[data-seconds]")) {
  button.addEventListener("click", () => {
    audio.currentTime = Math.max(0, Number(button.dataset.seconds) - LEAD_IN);
    audio.play();
  });
}

// The call page. Whatever a caller or an owner wrote enters it as a text node, never as markup.

import { Line } from "./line.js";

const $ = (id) => document.getElementById(id);
const { name, language, longest_turn, words } = await (await fetch("agent")).json();

let line = null;
let microphone = null;
let typedAhead = [];
const replies = new Map();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function setState(state) {
  document.body.dataset.state = state;
  $("status").textContent = words.status[state];
}

function setWaiting() {
  setState(microphone?.enabled ? "listening" : "reading");
}

function addToTranscript(parent, child) {
  const main = document.querySelector("main");
  const following = main.scrollHeight - main.scrollTop - main.clientHeight < 160;
  parent.append(child);
  if (following) main.scrollTop = main.scrollHeight;
}

function showCards(reply, cards) {
  const drawn = cards.map(({ reference, name, facts }) => {
    const rows = facts.map(([label, value]) => element("div", "", element("dt", "", label), element("dd", "", value)));
    return element("article", "card", element("p", "reference", reference), element("h3", "", name), element("dl", "", ...rows));
  });
  $("cards").replaceChildren(...drawn);
  document.querySelector("main").scrollTop = document.querySelector("main").scrollHeight;
  // A hidden tab paints nothing, so it acknowledges nothing, and the agent does not point at the screen.
  requestAnimationFrame(() => cards.forEach(({ reference }) => line?.send({ type: "shown", reply, reference })));
}

function showReply({ reply, heard, cards }) {
  if (heard) addToTranscript($("transcript"), element("li", "caller", element("span", "who", words.you), heard));
  replies.set(reply, { bubble: element("li", "agent"), sentences: new Map() });
  if (cards.length) showCards(reply, cards);
  setWaiting();
  typedAhead.splice(0).forEach((text) => line.send({ type: "text", text }));
}

function showSentence({ reply, index, text, source, state, last }) {
  const { bubble, sentences } = replies.get(reply);
  if (!sentences.has(index)) {
    const [kind, ...name] = source.split(":");
    const badge = element("span", `source ${kind}`, element("b", "", words.sources[kind]), ` ${name.join(":").split("#")[0]}`);
    badge.title = source;
    sentences.set(index, element("p", "sentence", element("span", "said", text), badge));
    if (!bubble.isConnected) addToTranscript($("transcript"), bubble);
    addToTranscript(bubble, sentences.get(index));
  }
  sentences.get(index).dataset.state = state;
  sentences.get(index).firstChild.dataset.note = state === "cut" ? words.cut : "";
  if (state === "speaking") setState("speaking");
  else if (last || state === "cut") setWaiting();
}

async function askForMicrophone() {
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true, channelCount: 1 } });
    return stream.getAudioTracks()[0];
  } catch {
    $("problem").textContent = words.problems.no_microphone;
    return null;
  }
}

async function call({ aloud }) {
  setState("connecting");
  replies.clear();
  for (const id of ["transcript", "cards", "problem"]) $(id).replaceChildren();
  microphone = aloud ? await askForMicrophone() : null;
  $("mute").hidden = !microphone;
  $("mute").textContent = words.mute;
  line = new Line({
    microphone,
    onAudio: (stream) => ($("speaker").srcObject = stream),
    onMessage: (message) => ({ reply: showReply, sentence: showSentence })[message.type]?.(message),
    onEnd: (problem) => {
      line = null;
      $("text").value ||= typedAhead.splice(0).join(" ");
      $("problem").textContent = words.problems[problem] ?? "";
      $("call").textContent = words.call_again;
      setState("ended");
    },
  });
}

$("call").onclick = () => call({ aloud: true });
$("hang-up").onclick = () => line?.hangUp();
addEventListener("pagehide", () => line?.hangUp());

$("mute").onclick = () => {
  microphone.enabled = !microphone.enabled;
  $("mute").textContent = microphone.enabled ? words.mute : words.unmute;
  if (["listening", "reading"].includes(document.body.dataset.state)) setWaiting();
};

$("message").onsubmit = (event) => {
  event.preventDefault();
  // The server hangs up on a message that is too long or holds half a character.
  const text = $("text").value.slice(0, longest_turn).replace(/[\p{Cs}\p{Cc}]/gu, " ").trim();
  if (!text) return;
  $("text").value = "";
  if (line && replies.size) return line.send({ type: "text", text });
  typedAhead.push(text);
  if (document.body.dataset.state !== "connecting") call({ aloud: false });
};

document.documentElement.lang = language;
document.title = $("name").textContent = name;
for (const holder of document.querySelectorAll("[data-word]")) holder.textContent = words[holder.dataset.word];
Object.assign($("text"), { placeholder: words.placeholder, ariaLabel: words.placeholder, maxLength: longest_turn });
$("transcript").ariaLabel = words.transcript;
setState("idle");

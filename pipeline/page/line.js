// One WebRTC call to the server that served this page. No STUN server is involved.

const CONNECTS_WITHIN_MS = 15000;
const REFUSALS = { 429: "too_many", 503: "busy" };

export class Line {
  #connection = new RTCPeerConnection({ iceServers: [], bundlePolicy: "max-bundle" });
  #channel;
  #microphone;
  #unsent = [];
  #onEnd;
  #timeout;

  // `onEnd` gets the key of a problem, or nothing after an ordinary hang-up.
  constructor({ microphone, onAudio, onMessage, onEnd }) {
    this.#microphone = microphone;
    this.#onEnd = onEnd;
    this.#connection.addTransceiver(microphone ?? "audio", { direction: "sendrecv" });
    this.#connection.ontrack = ({ track }) => onAudio(new MediaStream([track]));
    this.#connection.onconnectionstatechange = () => {
      if (this.#connection.connectionState === "failed") this.hangUp("dropped");
    };
    this.#channel = this.#connection.createDataChannel("call");
    this.#channel.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "ending") this.hangUp(message.reason);
      else onMessage(message);
    };
    this.#channel.onclose = () => this.hangUp();
    this.#channel.onopen = () => {
      clearTimeout(this.#timeout);
      this.#unsent.splice(0).forEach((message) => this.send(message));
    };
    this.#timeout = setTimeout(() => this.hangUp("unreachable"), CONNECTS_WITHIN_MS);
    this.#dial().catch(() => this.hangUp("unreachable"));
  }

  async #dial() {
    await this.#connection.setLocalDescription();
    const response = await fetch("calls", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ sdp: this.#connection.localDescription.sdp, microphone: Boolean(this.#microphone) }),
    });
    if (!response.ok) return this.hangUp(REFUSALS[response.status] ?? "unreachable");
    await this.#connection.setRemoteDescription({ type: "answer", sdp: (await response.json()).sdp });
  }

  send(message) {
    if (this.#channel.readyState === "open") this.#channel.send(JSON.stringify(message));
    else this.#unsent.push(message);
  }

  hangUp(problem) {
    const onEnd = this.#onEnd;
    this.#onEnd = null;
    clearTimeout(this.#timeout);
    this.#microphone?.stop();
    this.#connection.close();
    onEnd?.(problem);
  }
}

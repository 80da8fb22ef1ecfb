// The microphone button. Sound goes only to this page's own server: see transports/browser.py.

const WORDS = {
  en: {
    talk: "Talk", lost: "The voice connection has closed.",
    insecure: "A browser lends its microphone only to https:// pages and to localhost.",
    NotAllowedError: "This page may not use the microphone. Allow it in the browser's settings.",
    NotFoundError: "There is no microphone.", microphone: "The microphone isn't working.",
    busy: "Too many people are talking to the bot. Type, or try again soon.",
    recogniser: "Speech recognition isn't working. You can still type.",
    speaker: "The bot's voice isn't working.", noise: "It is too noisy to hear you.",
    rate: "The microphone's sound is at the wrong sample rate.",
  },
  ja: {
    talk: "声で話す", lost: "音声の接続が切れました。",
    insecure: "マイクを使えるのは、https:// のページか localhost だけです。",
    NotAllowedError: "マイクの使用が許可されていません。ブラウザの設定で許可してください。",
    NotFoundError: "マイクが見つかりません。", microphone: "マイクが動作していません。",
    busy: "ただいま混み合っています。文字で入力するか、しばらくしてからお試しください。",
    recogniser: "音声を認識できません。文字での入力はお使いいただけます。",
    speaker: "音声を再生できません。", noise: "周りの音が大きく、聞き取れません。",
    rate: "マイクのサンプリング周波数が合っていません。",
  },
};
const ICON = "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21";
const JITTER = 0.03;
const MOST_UNSENT = 1 << 20;

export default function (page) {
  const words = WORDS[page.lang];
  const button = Object.assign(document.createElement("button"), {
    type: "button", className: "icon", title: words.talk, ariaLabel: words.talk, ariaPressed: false,
  });
  button.append(page.icon(ICON));
  page.addButton(button);
  let call = null;

  function stop(note) {
    const { socket, stream, audio } = call;
    call = null;
    socket?.close();
    stream?.getTracks().forEach((track) => track.stop());
    audio.close();
    button.ariaPressed = false;
    page.showHeard("");
    page.showNote(note);
  }

  function play(buffer) {
    const { audio } = call, samples = new Int16Array(buffer);
    const sound = audio.createBuffer(1, samples.length, audio.sampleRate);
    sound.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(audio, { buffer: sound });
    source.connect(audio.destination);
    if (call.playedUpTo <= audio.currentTime) call.playedUpTo = audio.currentTime + JITTER;
    source.start(call.playedUpTo);
    call.playedUpTo += sound.duration;
  }

  function show(message) {
    if (message.type === "listening") page.showNote("");
    else if (message.type === "trouble") page.showNote(call.trouble = message.text ?? words[message.kind]);
    else if (message.type !== "heard") page.showAnswer(message);
    else if (!message.final) page.showHeard(message.text);
    else {
      call.trouble = null;
      page.showNote("");
      page.showTurn(message.id, message.text);
    }
  }

  async function start() {
    if (!navigator.mediaDevices) return page.showNote(words.insecure);
    // Made during the click, or the browser won't let it play.
    const mine = (call = { audio: new AudioContext(), playedUpTo: 0 });
    const end = (note) => call === mine && stop(note);
    button.ariaPressed = true;
    try {
      const wanted = { echoCancellation: true, noiseSuppression: true, channelCount: 1 };
      mine.stream = await navigator.mediaDevices.getUserMedia({ audio: wanted });
      await mine.audio.audioWorklet.addModule(new URL("./worklet.js", import.meta.url));
      const socket = (mine.socket = await page.openSocket());
      socket.onclose = () => end(mine.trouble ?? words.lost);
      socket.onmessage = ({ data }) =>
        call === mine && (typeof data === "string" ? show(JSON.parse(data)) : play(data));
      socket.send(JSON.stringify({ rate: mine.audio.sampleRate }));
      mine.stream.getTracks()[0].onended = () => end(words.microphone);
      const recorder = new AudioWorkletNode(mine.audio, "recorder", { numberOfOutputs: 0 });
      recorder.port.onmessage = ({ data }) =>
        socket.bufferedAmount > MOST_UNSENT ? end(words.lost) : socket.send(data);
      mine.audio.createMediaStreamSource(mine.stream).connect(recorder);
    } catch (error) {
      end(words[error?.name] ?? (mine.stream ? words.lost : words.microphone));
    }
    if (call !== mine) { // It was turned off while it started.
      mine.socket?.close();
      mine.stream?.getTracks().forEach((track) => track.stop());
    }
  }

  button.onclick = () => (call ? stop("") : start());
  page.onReply((reply) => {
    if (!reply.event && call?.socket) call.socket.send(JSON.stringify({ type: "typed" }));
  });
}

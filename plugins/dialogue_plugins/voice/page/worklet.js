// Runs on the audio thread, and posts the microphone's sound as 16-bit samples.
registerProcessor("recorder", class extends AudioWorkletProcessor {
  block = new Int16Array(1024);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block.slice().buffer);
        this.filled = 0;
      }
    }
    return true;
  }
});

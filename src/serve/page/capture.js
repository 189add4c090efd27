// On the audio thread: passes the microphone's samples to the page, in blocks of about 50 ms.
registerProcessor('capture', class extends AudioWorkletProcessor {
  samples = [];

  process([[channel = []]]) {
    this.samples.push(...channel);
    if (this.samples.length >= sampleRate / 20) {
      this.port.postMessage(Float32Array.from(this.samples));
      this.samples = [];
    }
    return true;
  }
});

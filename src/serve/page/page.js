// Whatever comes from the server or the user enters the page as text, never as markup.

const $ = (id) => document.getElementById(id);
const UNSURE_BELOW = 0.5;

let result = {};            // What is shown: its name, subtitles and words.
let cancelUpload = null;    // Set while a file is being transcribed.
let stopRecording = null;   // Set while the microphone is on.

function say(text, hasFailed = false) {
  $('status').textContent = text;
  $('status').classList.toggle('failed', hasFailed);
}

// Gives the JSON of the answer, or throws the server's message.
async function call(path, options = {}) {
  const key = $('key').value.trim();
  const response = await fetch(path, {...options, headers: key ? {Authorization: `Bearer ${key}`} : {}});
  if (response.status === 401) {
    $('key-row').hidden = false;
    $('key').focus();
    throw new Error(key ? 'The API key is wrong.' : 'This server needs its API key.');
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
}

async function showModel() {
  $('model').textContent = (await call('v1/models')).data[0].id;
}

function begin(name) {
  cancelUpload?.abort();
  result = {name, srt: '', vtt: '', warnings: []};
  $('transcript').replaceChildren();
  $('tools').hidden = true;
  $('player').pause();
  URL.revokeObjectURL($('player').src);
  $('player').removeAttribute('src');
}

function finish(audio) {
  const hasWords = $('transcript').querySelector('.word') !== null;
  $('player').src = URL.createObjectURL(audio);
  $('tools').hidden = !hasWords;
  say([hasWords ? 'Click a word to hear it.' : 'No words were heard.', ...result.warnings].join('\n'));
}

// Fills a paragraph with `text`, whose words are the next in `words`. The spaces are the text's own,
// since some scripts have none.
function fill(paragraph, text, words) {
  paragraph.replaceChildren();
  paragraph.dir = 'auto';
  for (let at = 0; at < text.length && words.length > 0;) {
    const {word, start, end, confidence} = words.shift();
    const found = text.indexOf(word, at);
    const span = document.createElement('span');
    span.textContent = word;
    span.className = confidence < UNSURE_BELOW ? 'word unsure' : 'word';
    Object.assign(span.dataset, {start, end});
    paragraph.append(text.slice(at, found), span);
    at = found + word.length;
  }
}

const addParagraph = () => $('transcript').appendChild(document.createElement('p'));

async function transcribeFile(file) {
  if (!file || $('choose').disabled) return;
  begin(file.name.replace(/\.[^.]*$/, ''));
  say(`Transcribing ${file.name}…`);
  const form = new FormData();
  form.append('response_format', 'verbose_json');
  form.append('include[]', 'subtitles');
  form.append('hotwords', $('hotwords').value);
  form.append('file', file);
  const {signal} = cancelUpload = new AbortController();
  try {
    await showModel();  // Finds a wrong key before a long upload.
    const answer = await call('v1/audio/transcriptions', {method: 'POST', body: form, signal});
    for (const segment of answer.segments) fill(addParagraph(), segment.text, answer.words);
    Object.assign(result, {srt: answer.srt, vtt: answer.vtt, warnings: answer.warnings ?? []});
    finish(file);
  } catch (error) {
    if (!signal.aborted) say(error.message, true);
  }
}

// A WAV file of 16-bit blocks, for the player.
function wavOf(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [pcmMono, twoBytesOf16Bits] = [0x10001, 0x100002];
  return new Blob(['RIFF', Uint32Array.of(36 + size), 'WAVEfmt ',
                   Uint32Array.of(16, pcmMono, rate, 2 * rate, twoBytesOf16Bits),
                   'data', Uint32Array.of(size), ...blocks], {type: 'audio/wav'});
}

// A browser's WebSocket can set no header, so the key goes in hexadecimal as a subprotocol.
function openSocket(rate) {
  const url = new URL('.', location.href);
  url.protocol = url.protocol.replace('http', 'ws');
  url.search = `sample_rate=${rate}&include=subtitles&hotwords=${encodeURIComponent($('hotwords').value)}`;
  const key = Array.from(new TextEncoder().encode($('key').value.trim()),
                         (byte) => byte.toString(16).padStart(2, '0')).join('');
  const socket = new WebSocket(url, key ? ['jebena', `key.${key}`] : ['jebena']);
  return new Promise((resolve, reject) => {
    socket.onopen = () => resolve(socket);
    socket.onclose = () => reject(new Error(
        'The server refused the stream. It may be busy, or unable to use these hotwords.'));
  });
}

// Shows the stream's segments until it ends, and gives the reason if it ended early.
function showStream(socket) {
  const paragraphs = [];
  let fault = 'The connection to the server was lost.';
  socket.onmessage = ({data}) => {
    if (data === 'Done!') return fault = null;
    const message = JSON.parse(data);
    if (message.error) return fault = message.error.message;
    const paragraph = paragraphs[message.segment] ??= addParagraph();
    fill(paragraph, message.text, message.word_times);
    paragraph.classList.toggle('guess', !message.is_final);
    result.srt += message.srt ?? '';
    result.vtt += message.vtt ?? '';
    result.warnings.push(...message.warnings ?? []);
  };
  return new Promise((resolve) => socket.onclose = () => resolve(fault));
}

async function record() {
  if (!navigator.mediaDevices)
    return say('Browsers allow the microphone only on localhost or over HTTPS.', true);
  $('choose').disabled = $('record').disabled = true;
  const context = new AudioContext();
  let microphone;
  const release = () => {
    microphone?.getTracks().forEach((track) => track.stop());
    if (context.state !== 'closed') context.close();
    stopRecording = null;
    $('record').textContent = 'Use the microphone';
    $('record').classList.remove('recording');
  };
  try {
    await showModel();
    await context.audioWorklet.addModule('capture.js');
    // Processing for calls removes sound that the model would use.
    microphone = await navigator.mediaDevices.getUserMedia(
        {audio: {echoCancellation: false, noiseSuppression: false, autoGainControl: false}});
    const socket = await openSocket(context.sampleRate);
    begin('recording');
    const blocks = [];
    const capture = new AudioWorkletNode(
        context, 'capture', {channelCount: 1, channelCountMode: 'explicit', numberOfOutputs: 0});
    capture.port.onmessage = ({data}) => {
      if (!stopRecording) return;
      socket.send(data);
      blocks.push(Int16Array.from(data, (sample) => 32767 * Math.max(-1, Math.min(sample, 1))));
    };
    context.createMediaStreamSource(microphone).connect(capture);
    stopRecording = () => {
      release();
      $('record').disabled = true;
      say('Finishing…');
      socket.send('Done');
    };
    $('record').textContent = 'Stop';
    $('record').classList.add('recording');
    $('record').disabled = false;
    say('Listening…');
    const fault = await showStream(socket);
    finish(wavOf(blocks, context.sampleRate));
    if (fault) say(fault, true);
  } catch (error) {
    say(error.message, true);
  }
  release();
  $('choose').disabled = $('record').disabled = false;
}

function save(format) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([result[format]]));
  link.download = `${result.name}.${format}`;
  link.click();
  URL.revokeObjectURL(link.href);
}

$('choose').onclick = () => $('file').click();
$('file').onchange = ({target}) => {
  transcribeFile(target.files[0]);
  target.value = '';  // So that the same file can be chosen again.
};
$('record').onclick = () => (stopRecording ?? record)();
$('save-srt').onclick = () => save('srt');
$('save-vtt').onclick = () => save('vtt');
$('key').onchange = () => showModel().then(() => say(''), (error) => say(error.message, true));

document.ondragover = (event) => {
  event.preventDefault();
  $('drop').classList.add('over');
};
document.ondragleave = () => $('drop').classList.remove('over');
document.ondrop = (event) => {
  event.preventDefault();
  $('drop').classList.remove('over');
  transcribeFile(event.dataTransfer.files[0]);
};

$('transcript').onclick = ({target}) => {
  if (!target.dataset.start || $('tools').hidden) return;
  $('player').currentTime = target.dataset.start;
  $('player').play().catch((error) => {
    if (error.name === 'NotSupportedError') say('This browser cannot play the file.', true);
  });
};
$('player').ontimeupdate = ({target: {currentTime}}) => {
  for (const {classList, dataset} of $('transcript').querySelectorAll('.word'))
    classList.toggle('heard', dataset.start <= currentTime && currentTime < dataset.end);
};

showModel().catch((error) => say(error.message));

#include "serve/serve_options.h"

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {

void ServeOptions::Register(OptionSet *options) {
  options->Register("host", &host, "The address to listen on; any but loopback needs an API key");
  options->Register("port", &port, "The port to listen on; 0 takes a free one");
  options->Register("api-key-file", &api_key_file,
                    "A file with the key that clients must give; by default the key is "
                    "$JEBENA_API_KEY, if that is set");
  options->Register("max-upload-mb", &max_upload_mb, "A larger request gets status 413");
  options->Register("max-audio-seconds", &max_audio_seconds, "A longer upload gets status 413");
  options->Register("max-uploads", &max_uploads,
                    "Uploads that may be arriving, queued or decoding; more get status 429");
  options->Register("max-streams", &max_streams, "Live streams at once; more get status 429");
  options->Register("max-connections", &max_connections,
                    "Connections at once; more get status 503");
  options->Register("idle-seconds", &idle_seconds,
                    "A client that sends or reads nothing for this long is cut off");
  options->Register("drain-seconds", &drain_seconds,
                    "After SIGTERM, requests and streams have this long to finish");
  recognizer.Register(options);
}

void ServeOptions::Check() const {
  CheckOptionRange("port", port, 0, 65535);
  CheckOptionRange("max-upload-mb", max_upload_mb, 0.001, 1e5);
  CheckOptionRange("max-audio-seconds", max_audio_seconds, 1, 1e7);
  CheckOptionRange("max-uploads", max_uploads, 0, 1e5);
  CheckOptionRange("max-streams", max_streams, 0, 1e5);
  CheckOptionRange("max-connections", max_connections, 1, 1e5);
  CheckOptionRange("idle-seconds", idle_seconds, 0.1, 1e5);
  CheckOptionRange("drain-seconds", drain_seconds, 0, 1e5);
}

}  // namespace jebena

#pragma once

#include <string>

#include "recognizer/transcriber.h"

namespace jebena {

struct ServeOptions {
  // A short file, and the server's end, may have to wait for one batch of a long file.
  ServeOptions() { recognizer.engine.batch_seconds = 60; }

  std::string host = "127.0.0.1";
  int port = 8000;
  std::string api_key_file;

  double max_upload_mb = 100, max_audio_seconds = 7200;
  int max_uploads = 32, max_streams = 256, max_connections = 512;
  double idle_seconds = 30, drain_seconds = 20;

  RecognizerOptions recognizer;

  void Register(OptionSet *options);
  // Throws if a value is out of range.
  void Check() const;
  Index MaxUploadBytes() const { return static_cast<Index>(max_upload_mb * 1e6); }
};

}  // namespace jebena

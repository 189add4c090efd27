// What asr-serve reads of a request: its header and credentials, its query, and its form.
#include <Poco/Exception.h>

#include <sstream>

#include "fuzz/harness.h"
#include "serve/access.h"
#include "serve/api_error.h"
#include "serve/parameters.h"

namespace jebena {

std::vector<std::string> Seeds() {
  return {
      "POST /v1/audio/transcriptions HTTP/1.1\r\nHost: localhost:1\r\nOrigin: "
      "http://localhost:1\r\n"
      "Authorization: Basic OmtleQ==\r\nContent-Type: multipart/form-data; boundary=b\r\n\r\n"
      "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.wav\"\r\n\r\nRIFF\r\n"
      "--b\r\nContent-Disposition: form-data; name=\"hotwords[]\"\r\n\r\n# a\nb, 1,5 "
      ":2\r\n--b--\r\n",
      "GET /?sample_rate=8000&hotwords=%ff%fea%00&include=subtitles HTTP/1.1\r\nHost: [::1]\r\n"
      "Sec-WebSocket-Protocol: jebena, key.6b6579\r\n\r\n"};
}

void Fuzz(const std::string &bytes) {
  const auto attempt = [](const std::function<void()> &action) {
    try {
      action();
    } catch (const ApiError &error) {
      error.Json();
    } catch (const Poco::Exception &error) {
      error.displayText();
    }
  };
  std::istringstream stream(bytes);
  Poco::Net::HTTPRequest request;
  attempt([&] { request.read(stream); });
  attempt([&] { Access("").CheckSite(request); });
  attempt([&] { Access("key").CheckKey(request); });
  attempt([&] { Parameters::OfQuery(request.getURI()); });
  attempt([&] { Parameters::OfForm(stream, request.getContentType(), 0); });
}

}  // namespace jebena

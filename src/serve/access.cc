#include "serve/access.h"

#include <Poco/DigestEngine.h>
#include <Poco/Exception.h>
#include <Poco/Net/HTTPBasicCredentials.h>
#include <Poco/Net/IPAddress.h>
#include <Poco/URI.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"
#include "serve/api_error.h"

namespace jebena {
namespace {

constexpr char kKeyVariable[] = "JEBENA_API_KEY";

// Whether no stranger's DNS can give the name this machine's address.
bool IsFixedName(const std::string &host) {
  Poco::Net::IPAddress address;
  return host == "localhost" || EndsWith(host, ".localhost") ||
         Poco::Net::IPAddress::tryParse(host, address);
}

std::string GivenKey(const Poco::Net::HTTPRequest &request) {
  // A browser's WebSocket can set no other header, and a key in the URL would end up in logs.
  std::vector<std::string> protocols;
  Poco::Net::MessageHeader::splitElements(request.get("Sec-WebSocket-Protocol", ""), protocols);
  for (const std::string &protocol : protocols) {
    if (!StartsWith(protocol, "key.")) continue;
    const Poco::DigestEngine::Digest key = Poco::DigestEngine::digestFromHex(protocol.substr(4));
    return {key.begin(), key.end()};
  }
  if (!request.hasCredentials()) return "";
  std::string scheme, key;
  request.getCredentials(scheme, key);
  if (Lowercase(scheme) == "basic") return Poco::Net::HTTPBasicCredentials(key).getPassword();
  return Lowercase(scheme) == "bearer" ? key : "";
}

// The time that it takes depends on the length of `given` alone.
bool IsKey(const std::string &given, const std::string &key) {
  std::size_t difference = given.size() ^ key.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  return difference == 0;
}

}  // namespace

std::string TakeApiKey(const std::string &path) {
  const char *variable = std::getenv(kKeyVariable);
  if (path.empty() && variable == nullptr) return "";
  std::string key(path.empty() ? Trim(variable) : "");
  unsetenv(kKeyVariable);
  if (!path.empty()) {
    Input input(path);
    LineReader lines(&input);
    lines.Next(&key);
    if (std::string more; lines.Next(&more))
      JEBENA_ERROR << lines.Where() << ": Expected the API key alone, on one line.";
  }
  if (key.empty() ||
      !std::all_of(key.begin(), key.end(), [](char c) { return c > ' ' && c < 127; }))
    JEBENA_ERROR << "The API key in " << (path.empty() ? kKeyVariable : path)
                 << " must be one word of ASCII letters, digits or punctuation.";
  return key;
}

void Access::CheckSite(const Poco::Net::HTTPRequest &request) const {
  const std::string host = Lowercase(request.get("Host", ""));
  // A site can point its own name at this machine, and its pages then count as ours. They still
  // lack the key, so with one any name will do, as a proxy needs.
  if (key_.empty() && !IsFixedName(Poco::URI("http://" + host).getHost()))
    throw ApiError(403, "forbidden_host",
                   "Without an API key, the server answers only to localhost or an IP address, "
                   "not to " +
                       Quoted(host) + ".");
  // Browsers give the origin with every POST and WebSocket, and a page cannot alter it.
  if (!request.has("Origin")) return;
  const std::string origin = Lowercase(request.get("Origin"));
  if (origin != "http://" + host && origin != "https://" + host)
    throw ApiError(
        403, "forbidden_origin",
        "A page from " + Quoted(origin) + " may not use the server at " + Quoted(host) + ".");
}

void Access::CheckKey(const Poco::Net::HTTPRequest &request) const {
  if (key_.empty() || IsKey(GivenKey(request), key_)) return;
  throw ApiError(401, "invalid_api_key",
                 "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'.");
}

}  // namespace jebena

#pragma once

#include <Poco/Net/HTTPRequest.h>

#include <string>

namespace jebena {

// From the file if one is named, else from $JEBENA_API_KEY; empty if there is none. No option takes
// the key itself, since any user can read a command line. The variable is removed, so that ffmpeg
// does not inherit it.
std::string TakeApiKey(const std::string &path);

// Who may use the server. The checks throw an ApiError.
class Access {
 public:
  // The subprotocol that a browser's WebSocket offers beside its key, and is answered with.
  static constexpr char kSubprotocol[] = "jebena";

  // With an empty key, anyone who can connect may.
  explicit Access(std::string key) : key_(std::move(key)) {}

  // Refuses what a browser sends on behalf of another site's page.
  void CheckSite(const Poco::Net::HTTPRequest &request) const;
  void CheckKey(const Poco::Net::HTTPRequest &request) const;

 private:
  std::string key_;
};

}  // namespace jebena

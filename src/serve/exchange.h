#pragma once

#include <Poco/Net/HTTPServerRequestImpl.h>
#include <Poco/Net/HTTPServerResponseImpl.h>

#include <string>
#include <string_view>

#include "serve/api_error.h"
#include "serve/client_socket.h"

namespace jebena {

constexpr char kJsonType[] = "application/json";

// One request, whose header has been read, and its answer.
struct Exchange {
  Poco::Net::HTTPServerRequestImpl &request;
  Poco::Net::HTTPServerResponseImpl &response;
  ClientSocket &socket;
  bool is_surplus;  // Whether its connection is beyond the limit.
  bool has_read_body = false;

  // The connection ends with it if a body is left unread, or the server is at fault or full.
  void Send(int status, const std::string &type, std::string_view body);
  void Send(const ApiError &error);
};

// Why the socket gives no more input. `limit` completes "is larger than".
ApiError EndOfInput(const ClientSocket &socket, const std::string &limit);

// For the exception that is being handled. What is not the client's fault goes to the log.
ApiError CurrentFailure();

}  // namespace jebena

#include "serve/exchange.h"

#include <Poco/Exception.h>
#include <Poco/Timestamp.h>

#include <new>

#include "base/error.h"

namespace jebena {

void Exchange::Send(int status, const std::string &type, std::string_view body) {
  const bool has_body =
      request.has("Transfer-Encoding") || request.get("Content-Length", "0") != "0";
  response.setVersion(request.getVersion() == "HTTP/1.0" ? "HTTP/1.0" : "HTTP/1.1");
  response.setStatusAndReason(static_cast<Poco::Net::HTTPResponse::HTTPStatus>(status));
  response.setKeepAlive(request.getKeepAlive() && (!has_body || has_read_body) && status < 500 &&
                        !is_surplus);
  response.setDate(Poco::Timestamp());
  response.setContentType(type);
  response.set("Cache-Control", "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  response.set("Content-Security-Policy",
               "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
               "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'; "
               "frame-ancestors 'none'");
  socket.Allow(0);
  response.sendBuffer(body.data(), body.size());
}

void Exchange::Send(const ApiError &error) {
  if (error.Status() == 401) response.set("WWW-Authenticate", "Bearer");
  if (error.Status() == 429 || error.Status() == 503) response.set("Retry-After", "1");
  Send(error.Status(), kJsonType, error.Json());
}

ApiError EndOfInput(const ClientSocket &socket, const std::string &limit) {
  switch (socket.GetState()) {
    case ClientSocket::State::kTimedOut:
      return {408, "timeout", "The client stalled for longer than the server's --idle-seconds."};
    case ClientSocket::State::kOverLimit:
      return {413, "too_large", "What the client sends is larger than " + limit + "."};
    case ClientSocket::State::kInterrupted:
      return {503, "shutting_down", "The server is shutting down."};
    default:
      return {400, "cut_off", "The client has closed the connection."};
  }
}

ApiError CurrentFailure() {
  try {
    throw;
  } catch (const ApiError &error) {
    return error;
  } catch (const Poco::Exception &error) {
    return {400, "malformed", "The request is malformed. " + error.displayText()};
  } catch (const std::bad_alloc &) {
    JEBENA_LOG << "ERROR: Out of memory. Lower --max-uploads, --max-streams or --batch-seconds.";
    return {503, "out_of_memory", "The server is out of memory."};
  } catch (const std::exception &error) {
    JEBENA_LOG << "ERROR: " << error.what();
    return {500, "internal_error", error.what()};
  }
}

}  // namespace jebena

#include "serve/routes.h"

#include <Poco/URI.h>

#include <filesystem>

#include "base/strings.h"
#include "serve/live_stream.h"
#include "serve/page.h"
#include "serve/upload.h"

namespace jebena {

void Routes::Answer(Exchange *exchange) {
  std::string route = "other";
  try {
    Dispatch(exchange, &route);
  } catch (const std::exception &) {
    const ApiError error = CurrentFailure();
    if (!exchange->response.sent()) exchange->Send(error);
  }
  service_.metrics.CountRequest(route, exchange->response.getStatus());
}

void Routes::Dispatch(Exchange *exchange, std::string *route) {
  const std::string path = Poco::URI(exchange->request.getURI()).getPath();
  const auto enter = [&](const char *name, const char *method, bool needs_key) {
    *route = name;
    Admit(*exchange, method, needs_key);
    if (is_draining_ && *route != "metrics")
      throw ApiError(503, "shutting_down", "The server is shutting down.");
  };
  if (path == "/v1/audio/transcriptions") {
    enter("transcriptions", "POST", /*needs_key=*/true);
    ServeUpload(&service_, exchange);
  } else if (path == "/" && exchange->request.hasToken("Upgrade", "websocket")) {
    enter("stream", "GET", /*needs_key=*/true);
    ServeStream(&service_, exchange);
  } else if (path == "/v1/models" || StartsWith(path, "/v1/models/")) {
    enter("models", "GET", /*needs_key=*/true);
    // Any name stands for the one model, as it does in an upload.
    exchange->Send(200, kJsonType,
                   path == "/v1/models" ? R"({"object":"list","data":[)" + ModelJson() + "]}\n"
                                        : ModelJson() + "\n");
  } else if (path == "/health") {
    enter("health", "GET", /*needs_key=*/false);
    service_.transcriber->Loaded().CheckUnchanged();
    exchange->Send(200, kJsonType, "{\"status\":\"ok\"}\n");
  } else if (path == "/metrics") {
    enter("metrics", "GET", /*needs_key=*/true);
    exchange->Send(200, "text/plain; version=0.0.4; charset=utf-8", service_.metrics.Text());
  } else if (const PageFile *file = FindPageFile(path)) {
    enter("page", "GET", /*needs_key=*/false);
    exchange->Send(200, file->type, file->text);
  } else {
    throw ApiError(404, "not_found",
                   "There is nothing at " + Quoted(path) +
                       ". Audio goes to /v1/audio/transcriptions, or to a WebSocket at /.");
  }
}

void Routes::Admit(const Exchange &exchange, const std::string &method, bool needs_key) const {
  if (exchange.is_surplus)
    throw ApiError(503, "busy", "The server is at its --max-connections. Try again soon.");
  access_.CheckSite(exchange.request);
  if (needs_key) access_.CheckKey(exchange.request);
  const std::string &given = exchange.request.getMethod();
  if (given == method || (given == "HEAD" && method == "GET")) return;
  exchange.response.set("Allow", method);
  throw ApiError(405, "wrong_method", "This path takes " + method + " requests.");
}

std::string Routes::ModelJson() const {
  const std::filesystem::path path = service_.transcriber->Loaded().Path();
  return fmt::format(R"({{"id":{},"object":"model","created":{},"owned_by":"jebena"}})",
                     JsonString(path.stem()), start_time_);
}

}  // namespace jebena

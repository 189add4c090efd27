#include "serve/server.h"

#include <Poco/Exception.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/socket.h>

#include <memory>

#include "base/error.h"
#include "base/stop_signals.h"
#include "serve/connections.h"
#include "serve/routes.h"
#include "serve/steady_seconds.h"
#include "serve/warnings.h"

namespace jebena {
namespace {

// Without SO_REUSEPORT, under which a second server would silently get half of the clients.
Poco::Net::ServerSocket BindTo(const ServeOptions &options, bool has_key) {
  try {
    const Poco::Net::SocketAddress address(options.host, options.port);
    if (!has_key && !address.host().isLoopback())
      JEBENA_ERROR << "Other machines could reach --host=" << options.host
                   << ", so it needs an API key. Give --api-key-file, or set JEBENA_API_KEY.";
    Poco::Net::ServerSocket listener;
    listener.bind(address, /*reuseAddress=*/true, /*reusePort=*/false);
    listener.setBlocking(false);
    fcntl(listener.impl()->sockfd(), F_SETFD, FD_CLOEXEC);
    return listener;
  } catch (const Poco::Exception &error) {
    JEBENA_ERROR << "Cannot listen on port " << options.port << " of " << options.host << " ("
                 << error.displayText() << "). Choose another --port or --host.";
  }
}

// Left to itself, malloc raises them, and each arena keeps the most that it has ever held.
void FixMallocThresholds() {
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 18);
}

// Faults of the model or the options show now, and not at the first request.
void TryModel(const Transcriber &transcriber, const ServeOptions &options) {
  transcriber.Loaded().FeatureSettings();
  if (options.max_streams == 0) return;
  try {
    const Session trial(transcriber.GetEngine(), transcriber.ForStream(/*reports_guesses=*/true));
  } catch (const Error &error) {
    JEBENA_ERROR << error.what() << " With --max-streams=0, the server takes only uploads.";
  }
}

}  // namespace

void Serve(const std::string &model_path, const ServeOptions &options) {
  options.Check();
  FixMallocThresholds();
  const std::string key = TakeApiKey(options.api_key_file);
  Poco::Net::ServerSocket listener = BindTo(options, !key.empty());
  Service service{options, std::make_shared<const Transcriber>(model_path, options.recognizer)};
  TryModel(*service.transcriber, options);
  Routes routes(&service, Access(key));
  Warnings::TakeOverLog("asr-serve");
  WarnOfEachNarrowBandInput();

  const StopSignals signals;
  Connections connections(options, [&](Exchange *exchange) { routes.Answer(exchange); });
  try {
    listener.listen(SOMAXCONN);
  } catch (const Poco::Exception &error) {
    JEBENA_ERROR << "Cannot listen on port " << options.port << " (" << error.displayText() << ").";
  }
  JEBENA_LOG << "Listening on http://" << listener.address().toString();
  for (double next_trim = 0; !StopSignals::HaveArrived();) {
    connections.Accept(listener);
    if (SteadySeconds() < next_trim) continue;
    malloc_trim(0);  // Returns the free pages within the arenas.
    next_trim = SteadySeconds() + 2;
  }

  routes.StartDraining();
  JEBENA_LOG << "Stopping. Requests and streams have " << options.drain_seconds << " s to finish.";
  const double end = SteadySeconds() + options.drain_seconds;
  while (connections.HasRequests() && SteadySeconds() < end) connections.Accept(listener);
}

}  // namespace jebena

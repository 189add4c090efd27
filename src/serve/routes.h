#pragma once

#include <atomic>
#include <ctime>
#include <string>
#include <utility>

#include "serve/access.h"
#include "serve/exchange.h"
#include "serve/service.h"

namespace jebena {

// Checks each request, and gives it to the code for its path. Thread-safe.
class Routes {
 public:
  // The service must outlive it.
  Routes(Service *service, Access access) : service_(*service), access_(std::move(access)) {}

  void Answer(Exchange *exchange);
  // From now on, all but /metrics gets status 503.
  void StartDraining() { is_draining_ = true; }

 private:
  // Sets `route` as soon as it is known, for the metrics.
  void Dispatch(Exchange *exchange, std::string *route);
  void Admit(const Exchange &exchange, const std::string &method, bool needs_key) const;
  std::string ModelJson() const;

  Service &service_;
  Access access_;
  std::time_t start_time_ = std::time(nullptr);
  std::atomic<bool> is_draining_{false};
};

}  // namespace jebena

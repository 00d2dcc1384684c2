#include "dashboard/dashboard.h"

namespace heddle::dashboard {

net::Answer answer(const net::Call& call, serve::Desk& /*desk*/, const Setting& /*setting*/) {
  return call.path == "/healthz" ? net::Answer::text(200, "ok")
                                 : net::Answer::text(404, "not found");
}

}  // namespace heddle::dashboard

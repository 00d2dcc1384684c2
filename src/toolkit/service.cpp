#include "toolkit/service.h"

namespace heddle::toolkit {

class Service::Server {};

Service::Service(blobs::Store& /*store*/, const std::string& /*run_id*/) {}
Service::~Service() = default;
StringMap Service::variables() const {
  return {};
}
std::string Service::token() const {
  return {};
}
Strings Service::take_failures() {
  return {};
}

}  // namespace heddle::toolkit

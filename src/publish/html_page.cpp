#include "publish/publish.h"

namespace heddle::publish {

std::string to_html(const Run& /*run*/) {
  return {};
}
std::string to_markdown(const Run& /*run*/) {
  return {};
}
std::string to_junit(const Run& /*run*/) {
  return {};
}
std::string to_sarif(const Run& /*run*/) {
  return {};
}

}  // namespace heddle::publish

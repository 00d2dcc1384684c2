#include "net/http_server.h"

#include "base/text.h"

namespace heddle::net {

Answer Answer::text(int status, std::string_view line) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, cat(line, '\n')};
}

}  // namespace heddle::net

#include "results/documents.h"

namespace heddle::results {

bool is_known_document(std::string_view /*path*/, std::string_view head) {
  return is_sanitizer_document(head);
}

void read_document(const Document& document, protocol::Results& into) {
  read_sanitizer_document(document, into);
}

}  // namespace heddle::results

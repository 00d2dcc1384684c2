#include "results/documents.h"

namespace heddle::results {

bool is_sanitizer_document(std::string_view /*head*/) {
  return false;
}

void read_sanitizer_document(const Document& /*document*/, protocol::Results& /*into*/) {}

}  // namespace heddle::results

#include "results/identity.h"

#include "base/digest.h"

namespace heddle::results {

std::string fold_key(const protocol::Finding& finding) {
  return cat(finding.tool, '\n', finding.kind, '\n', finding.file, '\n', finding.line, '\n',
             finding.family == protocol::kSanitizer ? "" : finding.message);
}

std::string fingerprint(const protocol::Finding& finding) {
  return to_hex(sha256(cat(finding.tool, '\n', finding.kind, '\n', finding.file))).substr(0, 16);
}

}  // namespace heddle::results

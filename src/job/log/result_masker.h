#pragma once

#include <cstddef>
#include <string>

#include "job/log/job_log.h"
#include "protocol/masked_names.h"
#include "protocol/results.h"

namespace heddle::job {

/// Masks and shortens the records that readers have made of unmasked text.
///
/// Only text that was copied from a tool is masked. heddle's own words, such as a status or a
/// tool's name, tell nothing about a secret, and gates depend on them.
class ResultMasker {
 public:
  explicit ResultMasker(const JobLog& log) : log_(log) {}

  /// Each `mask` returns roughly how many bytes the record has afterwards.
  std::size_t mask(protocol::Finding& finding) const;
  std::size_t mask(protocol::TestCase& test);
  std::size_t mask(protocol::Measurement& figure);

 private:
  void mask_text(std::string& text) const;
  void mask_name(std::string& name);

  const JobLog& log_;
  protocol::MaskedNames names_;
};

}  // namespace heddle::job

#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "protocol/results.h"
#include "worker/job_log.h"

namespace heddle::worker {

/// Masks and shortens the records that readers have made of unmasked text.
///
/// Only text that was copied from a tool is masked. heddle's own words, such as a status or a
/// tool's name, tell nothing about a secret, and gates depend on them.
class ResultMasker {
 public:
  explicit ResultMasker(const JobLog& log) : log_(log) {}

  /// Each returns about how many bytes the record then has.
  std::size_t mask(protocol::Finding& finding) const;
  std::size_t mask(protocol::TestCase& test);
  std::size_t mask(protocol::Measurement& figure);

 private:
  void mask_text(std::string& text) const;
  /// Names that differ stay different: with the secret "1", "copy/1" becomes "copy/***", and then
  /// "copy/11" becomes "copy/*** #2".
  void mask_name(std::string& name);

  const JobLog& log_;
  /// By masked name, and then by the hash of the name as it was read: its number, from 1.
  std::map<std::string, std::map<std::size_t, std::size_t>> numbers_;
};

}  // namespace heddle::worker

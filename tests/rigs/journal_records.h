#pragma once

#include <string>
#include <vector>

#include "history/journal.h"

namespace heddle::test {

inline std::vector<history::Record> journal_records(const std::string& run_folder) {
  std::vector<history::Record> records;
  history::JournalReader journal(run_folder);
  while (auto record = journal.next()) records.push_back(std::move(*record));
  return records;
}

}  // namespace heddle::test

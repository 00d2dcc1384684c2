#include "gpu/lease/quarantine.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "gpu/lease/lock_folder.h"
#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/machine.h"

namespace heddle::lease {
namespace {

/// A verdict's file name is this prefix and a random part, so that nobody can take the name
/// beforehand.
constexpr std::string_view kVerdictPrefix = "verdict-";

/// One of the folders in which verdicts are stored.
struct VerdictFolder {
  std::string path;
  unsigned mode = kOpenToAll;
  /// The verdicts in the folder, by file name.
  std::map<std::string, Verdict> verdicts;
  /// The reason why the folder could not be brought up to date; empty if it could.
  std::string failure;
};

void read_verdicts(VerdictFolder& folder) {
  const auto files = SharedFolder::find(folder.path);
  if (!files) return;
  for (const auto& name : files->names(kVerdictPrefix)) {
    try {
      Verdict verdict;
      const auto text = files->read(name).value_or(SharedFolder::Entry()).content;
      protocol::decode(expr::parse_json(text, expr::JsonDialect::standard), verdict);
      // Ignore an absurdly late time: no later verdict could ever replace this one.
      if (!verdict.gpu.empty() && verdict.time < 1e11) folder.verdicts[name] = std::move(verdict);
    } catch (const Error&) {
      continue;  // half written or planted; a verdict has other copies
    }
  }
}

/// Reads every folder in which verdicts are stored. The lock folder is the first in the result.
std::vector<VerdictFolder> read_folders() {
  std::vector<VerdictFolder> folders = {{lock_folder_path()}};
  if (get_variable("HEDDLE_LOCK_DIR").empty()) folders.push_back({"/var/tmp/heddle"});
  // Several machines can share a home folder, so the path includes the machine's id.
  if (get_variable("HOME").starts_with('/') || get_variable("XDG_STATE_HOME").starts_with('/')) {
    folders.push_back(
        {cat(state_directory(), "/quarantine/", url_encoded(machine_id(), "-")), kPrivateFolder});
  }
  for (auto& folder : folders) read_verdicts(folder);
  return folders;
}

Quarantine last_verdicts(const std::vector<VerdictFolder>& folders) {
  Quarantine last;
  for (const auto& folder : folders) {
    for (const auto& [name, verdict] : folder.verdicts) {
      auto& known = last.try_emplace(verdict.gpu, verdict).first->second;
      if (std::pair(verdict.time, verdict.quarantined) > std::pair(known.time, known.quarantined))
        known = verdict;
    }
  }
  return last;
}

void update(const VerdictFolder& folder, const Verdict& last) {
  if (std::ranges::any_of(folder.verdicts, [&](const auto& each) {
        return each.second.gpu == last.gpu && each.second.time == last.time;
      }))
    return;
  const auto files = SharedFolder::make(folder.path, folder.mode);
  const Fd file = files.create(cat(kVerdictPrefix, random_token()));
  if (!write_all(file.get(), expr::to_json(protocol::encode(last)) + '\n')) {
    const int code = errno;
    throw_errno(cat("cannot write to ", folder.path), code);
  }
  ::fsync(file.get());
  for (const auto& [name, verdict] : folder.verdicts) {
    if (verdict.gpu == last.gpu) files.remove(name);
  }
  ::fsync(files.fd());
}

void update_all(std::vector<VerdictFolder>& folders, const Quarantine& last) {
  for (auto& folder : folders) {
    try {
      for (const auto& [gpu, verdict] : last) update(folder, verdict);
    } catch (const Error& error) {
      folder.failure = error.what();
    }
  }
}

/// Writes `verdict`, unless `may_replace` returns false for the latest verdict on the same GPU.
/// Returns the folders, each with its `failure` set if it could not be written.
std::vector<VerdictFolder> write_verdict_if(Verdict verdict, const auto& may_replace) {
  auto folders = read_folders();
  auto last = last_verdicts(folders);
  if (const auto found = last.find(verdict.gpu); found != last.end() && !may_replace(found->second))
    return folders;
  // The clock may have been set back.
  verdict.time = std::max(wall_time(), last[verdict.gpu].time + 0.001);
  last[verdict.gpu] = verdict;
  update_all(folders, last);
  if (!folders[0].failure.empty()) throw Error(cat(folders[0].failure, "; ", lock_folder_remedy()));
  LockFolder().notify();
  return folders;
}

void write_verdict(Verdict verdict) {
  const auto folders = write_verdict_if(std::move(verdict), [](const Verdict&) { return true; });
  if (std::none_of(folders.begin() + 1, folders.end(),
                   [](const VerdictFolder& folder) { return folder.failure.empty(); })) {
    throw Error(cat("this will not outlast a reboot: ",
                    folders.size() > 1 ? folders.back().failure : "HOME is not set"));
  }
}

}  // namespace

std::optional<std::size_t> Verdict::bytes_in_reason() const {
  const auto at = reason.find(kMemoryIsMissing);
  return at == std::string::npos ? std::nullopt : parse_bytes(reason.substr(0, at));
}

Quarantine read_quarantine() {
  auto last = last_verdicts(read_folders());
  std::erase_if(last, [](const auto& each) { return !each.second.quarantined; });
  for (auto& [gpu, verdict] : last) verdict.reason = printable(verdict.reason.substr(0, 400));
  return last;
}

void sync_verdicts() {
  auto folders = read_folders();
  update_all(folders, last_verdicts(folders));
}

void quarantine(const std::string& gpu, const std::string& reason) {
  write_verdict({.gpu = gpu, .reason = reason});
}

void clear_quarantine(const std::string& gpu) {
  write_verdict({.gpu = gpu, .quarantined = false});
}

void quarantine_for_memory(const Verdict& verdict) {
  write_verdict_if(verdict,
                   [](const Verdict& last) { return !last.quarantined || last.is_for_memory(); });
}

void revise_quarantine(const Verdict& known, const Verdict& revised) {
  write_verdict_if(revised, [&](const Verdict& last) { return last.time == known.time; });
}

std::string quarantine_remedy(const Verdict& verdict) {
  return cat(verdict.is_for_memory()
                 ? "it returns by itself with its memory, as after a reset; to use it anyway"
                 : "when it is repaired",
             ", run \"heddle gpus clear ", shell_quote(printable(verdict.gpu)), '"');
}

}  // namespace heddle::lease

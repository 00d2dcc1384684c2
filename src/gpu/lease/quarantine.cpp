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
struct Place {
  std::string path;
  unsigned mode = kOpenToAll;
  /// The verdicts in the folder, by file name.
  std::map<std::string, Verdict> verdicts;
  /// The reason why the folder could not be brought up to date; empty if it could.
  std::string failure;
};

void read_verdicts(Place& place) {
  const auto folder = SharedFolder::find(place.path);
  if (!folder) return;
  for (const auto& name : folder->names(kVerdictPrefix)) {
    try {
      Verdict verdict;
      const auto text = folder->read(name).value_or(SharedFolder::Entry()).content;
      protocol::decode(expr::parse_json(text, expr::JsonDialect::standard), verdict);
      // Ignore an absurdly late time: no later verdict could ever replace this one.
      if (!verdict.gpu.empty() && verdict.time < 1e11) place.verdicts[name] = std::move(verdict);
    } catch (const Error&) {
      continue;  // half written or planted; a verdict has other copies
    }
  }
}

/// Reads every folder in which verdicts are stored. The lock folder is the first in the result.
std::vector<Place> read_places() {
  std::vector<Place> places = {{lock_folder_path()}};
  if (get_variable("HEDDLE_LOCK_DIR").empty()) places.push_back({"/var/tmp/heddle"});
  // Several machines can share a home folder, so the path includes the machine's id.
  if (get_variable("HOME").starts_with('/') || get_variable("XDG_STATE_HOME").starts_with('/')) {
    places.push_back(
        {cat(state_directory(), "/quarantine/", url_encoded(machine_id(), "-")), kPrivateFolder});
  }
  for (auto& place : places) read_verdicts(place);
  return places;
}

Quarantine last_verdicts(const std::vector<Place>& places) {
  Quarantine last;
  for (const auto& place : places) {
    for (const auto& [name, verdict] : place.verdicts) {
      auto& known = last.try_emplace(verdict.gpu, verdict).first->second;
      if (std::pair(verdict.time, verdict.quarantined) > std::pair(known.time, known.quarantined))
        known = verdict;
    }
  }
  return last;
}

void update(const Place& place, const Verdict& last) {
  if (std::ranges::any_of(place.verdicts, [&](const auto& each) {
        return each.second.gpu == last.gpu && each.second.time == last.time;
      }))
    return;
  const auto folder = SharedFolder::make(place.path, place.mode);
  const Fd file = folder.create(cat(kVerdictPrefix, random_token()));
  if (!write_all(file.get(), expr::to_json(protocol::encode(last)) + '\n')) {
    const int code = errno;
    throw_errno(cat("cannot write to ", place.path), code);
  }
  ::fsync(file.get());
  for (const auto& [name, verdict] : place.verdicts) {
    if (verdict.gpu == last.gpu) folder.remove(name);
  }
  ::fsync(folder.fd());
}

void spread(std::vector<Place>& places, const Quarantine& last) {
  for (auto& place : places) {
    try {
      for (const auto& [gpu, verdict] : last) update(place, verdict);
    } catch (const Error& error) {
      place.failure = error.what();
    }
  }
}

/// Writes `verdict`, unless `may_replace` returns false for the latest verdict on the same GPU.
/// Returns the folders, each with its `failure` set if it could not be written.
std::vector<Place> pronounce_if(Verdict verdict, const auto& may_replace) {
  auto places = read_places();
  auto last = last_verdicts(places);
  if (const auto found = last.find(verdict.gpu); found != last.end() && !may_replace(found->second))
    return places;
  // The clock may have been set back.
  verdict.time = std::max(wall_time(), last[verdict.gpu].time + 0.001);
  last[verdict.gpu] = verdict;
  spread(places, last);
  if (!places[0].failure.empty()) throw Error(cat(places[0].failure, "; ", lock_folder_remedy()));
  LockFolder().ring();
  return places;
}

void pronounce(Verdict verdict) {
  const auto places = pronounce_if(std::move(verdict), [](const Verdict&) { return true; });
  if (std::none_of(places.begin() + 1, places.end(),
                   [](const Place& place) { return place.failure.empty(); })) {
    throw Error(cat("this will not outlast a reboot: ",
                    places.size() > 1 ? places.back().failure : "HOME is not set"));
  }
}

}  // namespace

std::optional<std::size_t> Verdict::bytes_in_reason() const {
  const auto at = reason.find(kMemoryIsMissing);
  return at == std::string::npos ? std::nullopt : parse_bytes(reason.substr(0, at));
}

Quarantine read_quarantine() {
  auto last = last_verdicts(read_places());
  std::erase_if(last, [](const auto& each) { return !each.second.quarantined; });
  for (auto& [gpu, verdict] : last) verdict.reason = printable(verdict.reason.substr(0, 400));
  return last;
}

void spread_verdicts() {
  auto places = read_places();
  spread(places, last_verdicts(places));
}

void quarantine(const std::string& gpu, const std::string& reason) {
  pronounce({kVerdictFormat, gpu, true, reason});
}

void clear_quarantine(const std::string& gpu) {
  pronounce({kVerdictFormat, gpu, false, ""});
}

void quarantine_for_memory(const Verdict& verdict) {
  pronounce_if(verdict,
               [](const Verdict& last) { return !last.quarantined || last.is_for_memory(); });
}

void revise_quarantine(const Verdict& known, const Verdict& revised) {
  pronounce_if(revised, [&](const Verdict& last) { return last.time == known.time; });
}

std::string quarantine_remedy(const Verdict& verdict) {
  return cat(verdict.is_for_memory()
                 ? "it returns by itself with its memory, as after a reset; to use it anyway"
                 : "when it is repaired",
             ", run \"heddle gpus clear ", shell_quote(printable(verdict.gpu)), '"');
}

}  // namespace heddle::lease

#include "worker/masker.h"

#include <algorithm>

#include "worker/secret_forms.h"

namespace heddle::worker {

void Secrets::add(std::string_view secret) {
  for (auto& form : secret_forms(secret)) {
    const auto [stored, is_new] = patterns_.insert(std::move(form));
    if (!is_new) continue;
    longest_ = std::max(longest_, stored->size());
    needles_.add(*stored);
  }
}

void Secrets::find(std::string_view text, std::vector<Range>& found) const {
  needles_.find(text, [&](std::size_t begin, std::size_t end, std::size_t /*tag*/) {
    found.push_back({begin, end});
  });
}

bool Secrets::occur_in(std::string_view text) const {
  std::vector<Range> found;
  find(text, found);
  return !found.empty();
}

std::string Secrets::mask(std::string_view text) const {
  Masker masker(*this);
  std::string masked(masker.feed(text));
  return masked.append(masker.finish());
}

std::string_view Masker::feed(std::string_view chunk) {
  const auto text = held_.empty() ? chunk : std::string_view(held_.append(chunk));
  // No pattern holds a line break, and none is longer than `longest`.
  const auto undecided = std::min(text.size(), std::max<std::size_t>(secrets_->longest(), 1) - 1);
  const auto tail = text.substr(text.size() - undecided);
  return publish(text, text.size() - undecided + (tail.rfind('\n') + 1));
}

std::string_view Masker::finish() {
  const auto rest = publish(held_, held_.size());
  open_ = false;
  return rest;
}

std::string_view Masker::publish(std::string_view text, std::size_t cut) {
  std::vector<Secrets::Range> ranges;
  secrets_->find(text, ranges);
  if (ranges.empty() && !open_ && held_.empty()) {
    held_ = text.substr(cut);
    return text.substr(0, cut);
  }
  std::ranges::sort(ranges, {}, &Secrets::Range::begin);
  published_.clear();
  std::size_t done = open_ ? covered_ : 0;
  for (const auto& range : ranges) {
    if (range.begin >= cut) break;
    if (!open_ || range.begin > done)
      published_.append(text.substr(done, range.begin - done)).append("***");
    open_ = true;
    done = std::max(done, range.end);
  }
  open_ = open_ && done >= cut;
  if (done < cut) published_ += text.substr(done, cut - done);
  covered_ = open_ ? done - cut : 0;
  held_ = std::string(text.substr(cut));
  return published_;
}

}  // namespace heddle::worker

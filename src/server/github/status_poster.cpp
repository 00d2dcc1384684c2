#include "server/github/status_poster.h"

#include <algorithm>
#include <chrono>

#include "server/state/log.h"
#include "support/base/clock.h"

namespace heddle::server {
namespace {

constexpr double kFirstPostPause = 0.25;
constexpr double kLongestPostPause = 30;
/// Forgejo answers 500, for ever, about a commit that it does not have.
constexpr int kTriesInOrder = 4;
/// How long a status is tried again after a refusal that the owner can fix, such as an expired
/// token.
constexpr double kPostRetrySeconds = 86'400;
/// A status that is younger than this is posted even if a later one replaces it, so that a short
/// job is pending first. That is skipped while posting fails or is near the rate limit.
constexpr double kFreshSeconds = 0.5;

}  // namespace

StatusPoster::StatusPoster(Target target, Token& token, RateLimit& limit)
    : target_(std::move(target)), token_(token), limit_(limit) {
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { work(); });
}

StatusPoster::~StatusPoster() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

StatusPoster::Ticket StatusPoster::post(CommitStatus status) {
  const std::scoped_lock lock(mutex_);
  items_.push_back({++issued_, std::move(status), now()});
  changed_.notify_one();
  return {issued_, items_.back().status.commit};
}

bool StatusPoster::has_settled(const Ticket& ticket) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::none_of(items_, [&](const Item& item) {
    return item.number <= ticket.number && item.status.commit == ticket.commit;
  });
}

std::size_t StatusPoster::unsent() const {
  const std::scoped_lock lock(mutex_);
  return items_.size();
}

std::string StatusPoster::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

std::optional<StatusPoster::Failure> StatusPoster::send(const Item& item) {
  const auto& status = item.status;
  const double if_fixable = now() - item.since < kPostRetrySeconds ? 0 : -1;
  try {
    const auto response =
        call_api(cat(target_.api, "/repos/", target_.repository, "/statuses/", status.commit),
                 token_.value(), status.to_json(target_.public_url), [&] {
                   if (is_stopping_) throw http::ConnectionError("the server stops");
                 });
    if (response.status / 100 == 2) return std::nullopt;
    const auto why = "the API answers " + describe_answer(response);
    if (const double pause = seconds_to_hold_off(response); pause >= 0) return Failure{why, pause};
    if (response.status == 422 || response.status == 400) return Failure{why, -1};
    if (response.status / 100 == 3) return Failure{why, if_fixable};
    token_.refresh();
    return Failure{why + "; see that the token may write this repository's statuses", if_fixable};
  } catch (const http::ConnectionError& error) {
    return Failure{error.what(), 0};
  } catch (const Error& error) {
    return Failure{error.what(), if_fixable};
  }
}

void StatusPoster::choose_next(bool is_held_up) {
  std::map<std::pair<std::string, std::string>, Item*> latest;
  for (auto& item : items_) latest[{item.status.commit, item.status.context}] = &item;
  for (auto& item : items_) {
    auto& last = *latest.at({item.status.commit, item.status.context});
    if (&last == &item || (!is_held_up && now() - item.since < kFreshSeconds)) continue;
    last.number = std::min(last.number, std::exchange(item.number, 0));
  }
  std::erase_if(items_, [](const Item& item) { return item.number == 0; });
  if (!is_held_up) return;
  // A status that is not a success goes first, or the commit would look green while the rest wait.
  const auto urgent = std::ranges::find_if(items_, [&](const Item& item) {
    return item.status.commit == items_.front().status.commit &&
           item.status.state != CommitState::success;
  });
  if (urgent != items_.end()) std::rotate(items_.begin(), urgent, urgent + 1);
}

void StatusPoster::work() {
  double backoff = kFirstPostPause;
  for (std::unique_lock lock(mutex_); true;) {
    changed_.wait(lock, [&] { return is_stopping_ || !items_.empty(); });
    if (is_stopping_) return;
    const Instant turn = limit_.take_turn(now());
    if (changed_.wait_for(lock, std::chrono::duration<double>(turn - now()),
                          [&] { return is_stopping_.load(); }))
      return;
    choose_next(!trouble_.empty() || !limit_.has_room_for(items_.size() - 1));
    const auto item = items_.front();
    lock.unlock();
    const auto failure = send(item);
    lock.lock();
    if (is_stopping_) return;

    const auto trouble = failure ? "cannot post a status: " + failure->why : "";
    if (std::exchange(trouble_, trouble) != trouble)
      log(cat(target_.repository, ": ", failure ? trouble : "statuses are posted again"));
    if (!failure || failure->pause < 0) {
      items_.pop_front();
      backoff = kFirstPostPause;
      continue;
    }
    changed_.wait_for(lock, std::chrono::duration<double>(std::max(failure->pause, backoff)),
                      [&] { return is_stopping_.load(); });
    backoff = std::min(backoff * 2, kLongestPostPause);
    if (++items_.front().failures < kTriesInOrder) continue;
    std::ranges::stable_partition(
        items_, [&](const Item& other) { return other.status.commit != item.status.commit; });
  }
}

}  // namespace heddle::server

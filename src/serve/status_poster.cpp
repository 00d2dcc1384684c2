#include "serve/status_poster.h"

#include <algorithm>
#include <chrono>

#include "base/clock.h"
#include "expr/json.h"
#include "serve/say.h"

namespace heddle::serve {
namespace {

constexpr double kFirstPostPause = 0.25;
constexpr double kLongestPostPause = 30;
/// Forgejo answers 500, for ever, about a commit that it does not have.
constexpr int kTriesInOrder = 4;
/// For a refusal that the owner can mend, as of a token that has expired.
constexpr double kPostPatienceSeconds = 86'400;

}  // namespace

StatusPoster::StatusPoster(Setting setting, Token& token)
    : setting_(std::move(setting)), token_(token) {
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

StatusPoster::Ticket StatusPoster::post(Status status) {
  const std::scoped_lock lock(mutex_);
  // While calls fail or are rationed, none is spent on news that is out of date.
  if (!trouble_.empty() && items_.size() > 1) {
    const auto outdated =
        std::stable_partition(items_.begin() + 1, items_.end(), [&](const Item& item) {
          return item.status.state != "pending" || item.status.commit != status.commit ||
                 item.status.context != status.context;
        });
    for (auto item = outdated; item != items_.end(); ++item) unsettled_.erase(item->ticket);
    items_.erase(outdated, items_.end());
  }
  items_.push_back({++issued_, std::move(status), now()});
  unsettled_.insert(issued_);
  changed_.notify_one();
  return issued_;
}

bool StatusPoster::has_settled(Ticket ticket) const {
  const std::scoped_lock lock(mutex_);
  return !unsettled_.contains(ticket);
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
  const double if_mendable = now() - item.since < kPostPatienceSeconds ? 0 : -1;
  try {
    const auto response =
        call_api(cat(setting_.api, "/repos/", setting_.repository, "/statuses/", status.commit),
                 token_.value(),
                 expr::to_json(expr::Object{{"state", status.state},
                                            {"context", status.context},
                                            {"description", status.description},
                                            {"target_url", setting_.public_url + status.page}}),
                 [&] {
                   if (is_stopping_) throw net::ConnectionError("the server stops");
                 });
    if (response.status / 100 == 2) return std::nullopt;
    const auto why = "the API answers " + describe_answer(response);
    if (const double pause = seconds_to_hold_off(response); pause >= 0) return Failure{why, pause};
    if (response.status == 422 || response.status == 400) return Failure{why, -1};
    token_.refresh();
    return Failure{why + "; see that the token may write this repository's statuses", if_mendable};
  } catch (const net::ConnectionError& error) {
    return Failure{error.what(), 0};
  } catch (const Error& error) {
    return Failure{error.what(), if_mendable};
  }
}

void StatusPoster::work() {
  double backoff = kFirstPostPause;
  for (std::unique_lock lock(mutex_); true;) {
    changed_.wait(lock, [&] { return is_stopping_ || !items_.empty(); });
    if (is_stopping_) return;
    const auto item = items_.front();
    lock.unlock();
    const auto failure = send(item);
    lock.lock();
    if (is_stopping_) return;

    const auto trouble = failure ? "cannot post a status: " + failure->why : "";
    if (std::exchange(trouble_, trouble) != trouble)
      say(cat(setting_.repository, ": ", failure ? trouble : "statuses are posted again"));
    if (!failure || failure->pause < 0) {
      unsettled_.erase(item.ticket);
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

}  // namespace heddle::serve

#include <gmock/gmock.h>

#include "gpu/lease/queue.h"
#include "unit/property.h"

namespace heddle::test {
namespace {

using lease::Ticket;

Ticket ticket(int arrival, std::size_t count, const Strings& wants) {
  Ticket made;
  made.name = cat("ticket-", 1000 + arrival);
  made.count = count;
  made.wants = {wants};
  made.candidates = wants;
  made.slots = "slots";
  return made;
}

TEST(LeaseQueue, AnEarlierRequestForManyIsNotOvertaken) {
  const auto many = ticket(1, 2, {"a", "b"});
  const auto turn = lease::turn_of(ticket(2, 1, {"a", "b"}), {many}, {"a"});
  EXPECT_EQ(turn.gpus, std::nullopt);
  EXPECT_EQ(turn.ahead_for_gpus, Strings{many.name});
  EXPECT_EQ(lease::turn_of(ticket(2, 1, {"b", "c"}), {many}, {"a"}).gpus, Strings{"c"});
}

TEST(LeaseQueue, TheDeadAndTheStoppedHaveNoPlace) {
  auto dead = ticket(1, 1, {"a"});
  auto stopped = ticket(2, 1, {"a"});
  dead.alive = stopped.awake = false;
  EXPECT_EQ(lease::turn_of(ticket(3, 1, {"a"}), {dead, stopped}, {}).gpus, Strings{"a"});
}

TEST(LeaseQueue, ASlotIsKeptOnlyForThoseWhoCanUseIt) {
  const auto cpu_job = ticket(2, 0, {});
  EXPECT_EQ(lease::turn_of(cpu_job, {ticket(1, 1, {"a"})}, {"a"}).ahead_for_slot, 0U);
  EXPECT_EQ(lease::turn_of(cpu_job, {ticket(1, 1, {"a"})}, {}).ahead_for_slot, 1U);
  auto begun = ticket(3, 1, {"a"});
  begun.resuming = true;
  EXPECT_EQ(lease::turn_of(cpu_job, {begun}, {}).ahead_for_slot, 1U);
  EXPECT_EQ(lease::turn_of(begun, {cpu_job}, {}).ahead_for_slot, 0U);
}

TEST(LeaseQueue, ARunWithMoreSlotsWaitsBehindOneWithFewer) {
  auto modest = ticket(1, 0, {});
  auto greedy = ticket(2, 0, {});
  modest.slot_limit = 2;
  greedy.slot_limit = 8;
  EXPECT_EQ(lease::turn_of(greedy, {modest}, {}).slot_limit, 2U);
  EXPECT_EQ(lease::turn_of(greedy, {}, {}).slot_limit, 8U);
}

Strings some_gpus() {
  Strings names;
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    if (pick(0, 1) == 0) names.emplace_back(name);
  }
  return names;
}

TEST(LeaseQueue, WaitersWhoDecideApartAgree) {
  check_property(500, [] {
    std::vector<Ticket> all;
    for (int arrival = 0, size = pick(1, 7); arrival < size; ++arrival)
      all.push_back(ticket(arrival, static_cast<std::size_t>(pick(0, 3)), some_gpus()));
    const auto held = some_gpus();
    std::set<std::string> given(held.begin(), held.end());
    std::set<std::string> awaited;
    std::size_t ready = 0;
    for (const auto& own : all) {
      auto others = all;
      std::erase_if(others, [&](const Ticket& other) { return other.name == own.name; });
      const auto turn = lease::turn_of(own, others, {held.begin(), held.end()});
      RC_ASSERT(turn.ahead_for_slot == ready);
      if (!turn.gpus) {
        const auto is_free = [&](const auto& name) {
          return !given.contains(name) && !awaited.contains(name);
        };
        RC_ASSERT(static_cast<std::size_t>(std::ranges::count_if(own.candidates, is_free)) <
                  own.count);
        awaited.insert(own.candidates.begin(), own.candidates.end());
        continue;
      }
      ++ready;
      RC_ASSERT(turn.gpus->size() == own.count);
      for (const auto& name : *turn.gpus)
        RC_ASSERT(given.insert(name).second && !awaited.contains(name));
    }
  });
}

}  // namespace
}  // namespace heddle::test

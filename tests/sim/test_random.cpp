// Seeded properties of the engines and of their parts.

#include "sim/runtime/agenda.hpp"
#include "sim/runtime/requests.hpp"
#include "tests/sim/oracle.hpp"
#include "tests/support/catch.hpp"

using namespace stormglass;
using namespace stormglass::test;

TEST_CASE("both engines agree with the oracle on random traffic") {
  const int seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  Dice dice(seed);
  const Machine machine = random_machine(dice);
  const int per_node = 1 + dice.below(4);
  const int ranks = 4 + dice.below(21);
  const std::vector<Bout> bouts = random_traffic(dice, ranks);

  const std::vector<double> ends = Oracle(machine, per_node, bouts).run();
  const double last = std::ranges::max(ends);
  const double mean = std::reduce(ends.begin(), ends.end()) / ranks;
  double bytes = 0;
  for (const Bout& bout : bouts) {
    for (const Bout::Message& message : bout.messages) bytes += static_cast<double>(message.bytes);
  }
  for (const Engine engine : {Engine::Smpi, Engine::Flow}) {
    const Outcome outcome = run(engine, machine, per_node, script_of(bouts));
    CHECK(outcome.time_s == Approx(last).epsilon(0.005));
    CHECK(outcome.time_s - part(outcome, Activity::Idle) == Approx(mean).epsilon(0.005));
    CHECK(outcome.bytes == bytes);
    CHECK(sum_of_parts(outcome) == Approx(outcome.time_s).epsilon(1e-12));
  }
}

TEST_CASE("the agenda gives events by time, kind, rank and arrival") {
  Dice dice(GENERATE(range(0, 4)));
  Agenda agenda;
  std::multimap<std::tuple<Time, EventKind, int>, Id> sorted;
  Time now{};
  std::vector<Id> given;
  std::vector<Id> expected;
  for (Id id = 0; id < 20000 || !sorted.empty(); ++id) {
    for (int count = id < 20000 ? dice.below(3) + (id % 1000 == 0 ? 300 : 0) : 0; count > 0; --count) {
      const Time time = now + Time(dice.below(3) * (std::int64_t{1} << dice.below(dice.below(8) == 0 ? 50 : 20)));
      const auto kind = static_cast<EventKind>(dice.below(3));
      const int rank = dice.below(3);
      agenda.push(time, kind, rank, id * 1000 + count);
      sorted.emplace(std::tuple(time, kind, rank), id * 1000 + count);
    }
    if (sorted.empty()) continue;
    if (id % 7 == 0) {  // looking ahead must not stop an earlier event from coming first
      given.push_back(agenda.top().id);
      expected.push_back(sorted.begin()->second);
      continue;
    }
    given.push_back(agenda.pop().id);
    now = std::get<Time>(sorted.begin()->first);
    expected.push_back(sorted.extract(sorted.begin()).mapped());
  }
  CHECK(agenda.empty());
  CHECK((given == expected));
}

namespace {

/// Pushes and takes in waves, so that a queue goes from a list to an index and back several times.
bool in_rising_wave(Dice& dice, int step) { return dice.below(10) < (step % 3000 < 1000 ? 8 : 1); }

template <Holding kHolding>
void compare_with_a_list(Dice& dice) {
  const auto envelope = [&](bool wild) -> Envelope {
    return {wild && dice.below(4) == 0 ? kAnySource : dice.below(9),
            wild && dice.below(4) == 0 ? kAnyTag : dice.below(9), dice.below(2)};
  };
  constexpr bool kReceives = kHolding == Holding::Receives;
  Pool<Pending> pool;
  MatchQueue<Pending, kHolding> queue;
  std::vector<Id> plain;
  for (int step = 0; step < 12000; ++step) {
    if (in_rising_wave(dice, step)) {
      plain.push_back(pool.take());
      pool[plain.back()].envelope = envelope(kReceives);
      queue.push(pool, plain.back());
      continue;
    }
    const Envelope other = envelope(!kReceives);
    const auto first = std::ranges::find_if(
        plain, [&](Id id) { return kReceives ? pool[id].envelope.accepts(other) : other.accepts(pool[id].envelope); });
    REQUIRE(queue.take(pool, other) == (first == plain.end() ? kNone : *first));
    if (first == plain.end()) continue;
    pool.release(*first);
    plain.erase(first);
  }
}

}  // namespace

TEST_CASE("a long queue still gives the oldest match") {
  Dice dice(GENERATE(range(0, 3)));
  compare_with_a_list<Holding::Receives>(dice);
  compare_with_a_list<Holding::Messages>(dice);
}

TEST_CASE("many open requests are still found by label and by end") {
  Dice dice(GENERATE(range(0, 3)));
  Pool<Pending> pool;
  OpenRequests open;
  std::vector<Id> plain;
  for (int step = 0; step < 12000; ++step) {
    if (plain.empty() || in_rising_wave(dice, step)) {
      plain.push_back(pool.take());
      pool[plain.back()].label = dice.below(200);
      pool[plain.back()].done = kUnknown;
      open.push(pool, plain.back());
      continue;
    }
    const Id some = plain[dice.below(static_cast<int>(plain.size()))];
    if (pool[some].done == kUnknown) {
      pool[some].done = Time(dice.below(5));
      open.note_end(pool[some], some);
    }
    std::vector<Id> expected;
    std::vector<Id> given;
    if (dice.below(3) == 0) {
      expected = {
          std::ranges::min(plain, {}, [&](Id id) { return pool[id].done == kUnknown ? kTimeLimit : pool[id].done; })};
      given = {open.first_to_end(pool)};
      open.remove(pool, given.front());
    } else {
      const int label = dice.below(500) == 0 ? kAllRequests : dice.below(200);
      const bool only_first = label != kAllRequests && dice.below(2) == 0;
      for (const Id id : plain) {
        if ((label == kAllRequests || pool[id].label == label) && (!only_first || expected.empty()))
          expected.push_back(id);
      }
      open.take(pool, label, only_first, [&](Id id) { given.push_back(id); });
    }
    REQUIRE(std::ranges::is_permutation(given, expected));
    std::erase_if(plain, [&](Id id) { return std::ranges::count(given, id) > 0; });
    REQUIRE(open.size() == plain.size());
  }
}

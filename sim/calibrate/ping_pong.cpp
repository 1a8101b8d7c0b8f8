#include "sim/calibrate/ping_pong.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/calibrate/replica.hpp"

namespace stormglass {
namespace {

constexpr double kDisagreement = 1.05;
constexpr double kClose = 0.02;
/// A size shows the bandwidth once it takes this many latencies.
constexpr double kLongMessage = 6;
/// The last slope is a difference of two noisy times, so it is believed only this far above the best mean rate.
constexpr double kSlopeTrust = 1.1;
/// A handshake triples the latency. Less than this, or a rise that does not last, is something else.
constexpr double kStepRatio = 1.8;

double moving_s(Bytes bytes, double rate) { return static_cast<double>(bytes) / rate; }

}  // namespace

PingPong::PingPong(Measurements runs, std::vector<std::string>& warnings) : runs_(std::move(runs)) {
  Measurements fine = those_of(runs_, [](const Measurement& run) { return !run.table.coarse; });
  if (!fine.empty()) runs_ = std::move(fine);
  for (const Measurement* run : runs_) {
    for (const auto& [bytes, seconds] : run->table.rows) {
      double& least = times_.try_emplace(bytes, seconds).first->second;
      least = std::min(least, seconds);
    }
  }
  for (const Measurement* run : runs_) {
    const auto& rows = run->table.rows;
    const auto excess = [&](const benchmarks::Row& row) { return row.seconds / times_[row.bytes]; };
    const auto slower = std::ranges::count_if(rows, [&](const auto& row) { return excess(row) > kDisagreement; });
    if (slower == 0) continue;
    const benchmarks::Row& worst = *std::ranges::max_element(rows, {}, excess);
    warnings.push_back(
        fmt::format("{}: at {} of its {} sizes this ping-pong is slower than another {}, by {:.0f}% at {} bytes; the "
                    "faster is used. If "
                    "they ran between other ranks, mark them with local, domains=N or peer=NODE",
                    run->table.place, slower, rows.size(), run->where(), 100 * (excess(worst) - 1), worst.bytes));
  }
}

double PingPong::least_s() const {
  return std::ranges::min_element(times_, {}, [](const auto& point) { return point.second; })->second;
}

double PingPong::needed_bandwidth() const {
  const double waiting_s = least_s() / 2;
  double rate = 1;
  for (const auto& [bytes, seconds] : times_) rate = std::max(rate, static_cast<double>(bytes) / (seconds - waiting_s));
  return rate;
}

std::optional<double> PingPong::bandwidth() const {
  const auto last = times_.rbegin();
  if (last->second < kLongMessage * least_s()) return std::nullopt;
  const auto before = std::next(last);
  const double needed = needed_bandwidth();
  if (before == times_.rend() || last->second <= before->second) return needed;
  const double slope = static_cast<double>(last->first - before->first) / (last->second - before->second);
  return std::clamp(slope, needed, kSlopeTrust * needed);
}

double PingPong::latency_s(double rate) const { return times_.begin()->second - moving_s(times_.begin()->first, rate); }

std::optional<ProtocolStep> PingPong::step(double rate) const {
  const auto delay = [&](auto point) { return point->second - moving_s(point->first, rate); };
  for (auto below = times_.begin(), above = std::next(below); above != times_.end(); ++below, ++above) {
    const auto after = std::next(above);
    if (after == times_.end() || below->first == 0 || delay(below) > kStepRatio * latency_s(rate)) continue;
    // Bytes that are slower than `rate` double the delay at each doubling, where a handshake adds to it once.
    const bool levels_off = delay(after) < kStepRatio * delay(above);
    if (levels_off && std::min(delay(above), delay(after)) >= kStepRatio * delay(below))
      return {{below->first, above->first}};
  }
  return std::nullopt;
}

bool PingPong::follows_rules(const Machine& machine) const {
  return std::ranges::all_of(times_, [&](const auto& point) {
    return std::abs(simulate_row(machine, *runs_.front(), {point.first}) / point.second - 1) < kClose;
  });
}

std::string PingPong::curve_text(const MessageCosts& costs, Bytes eager_limit) const {
  const double rate = costs.bandwidth.bytes_per_s;
  std::map<Bytes, double> times = times_;
  if (const auto jump = step(rate); jump && jump->below <= eager_limit && eager_limit < jump->above) {
    times.try_emplace(eager_limit, times_.at(jump->below) + moving_s(eager_limit - jump->below, rate));
    times.try_emplace(eager_limit + 1, times_.at(jump->above) - moving_s(jump->above - eager_limit - 1, rate));
  }
  std::vector<std::string> sizes;
  std::vector<std::string> texts;
  for (const auto& [bytes, seconds] : times) {
    sizes.push_back(fmt::format("\"{} B\"", bytes));
    texts.push_back(fmt::format("\"{:.7g} us\"", seconds * 1e6));
  }
  return fmt::format(R"("latency": "{}", "bandwidth": "{}", "sizes": [{}], "times": [{}])",
                     time_text(to_seconds(costs.latency)), rate_text(rate), fmt::join(sizes, ", "),
                     fmt::join(texts, ", "));
}

}  // namespace stormglass

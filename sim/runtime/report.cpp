// What a finished or stuck run tells its user.

#include <fmt/format.h>

#include <algorithm>

#include "models/error.hpp"
#include "models/text/quantity.hpp"
#include "sim/runtime/busiest.hpp"
#include "sim/runtime/runtime.hpp"

namespace stormglass {
namespace {

constexpr std::size_t kStuckRanksShown = 16;
constexpr std::size_t kWaitsShown = 4;

std::string tag_text(const Envelope& envelope) {
  if (envelope.context % 2 == 1) return "";
  return envelope.tag == kAnyTag ? " with any tag" : fmt::format(" with tag {}", envelope.tag);
}

}  // namespace

void Runtime::report_progress(Time now) const {
  if (!job_.progress) return;
  // Ranks take a whole exchange's ops at once, so what is taken is not done until its messages are.
  const double under_way = static_cast<double>(messages_.in_use()) / static_cast<double>(message_count_ + 1);
  job_.progress({job_.workload.progress() * std::max(1 - under_way, 0.0), to_seconds(now), message_count_});
}

Tenant Runtime::tenant_of(int rank) const {
  if (job_.tenants.empty()) return {.ranks = job_.placement.ranks()};
  return *std::prev(std::ranges::upper_bound(job_.tenants, rank, {}, &Tenant::first_rank));
}

TenantEnd Runtime::end_of(const Tenant& tenant) const {
  const std::span<const Task> tasks(&ranks_[tenant.first_rank], static_cast<std::size_t>(tenant.ranks));
  Time end{};
  for (const Task& task : tasks) end = std::max(end, task.clock);
  double idle = 0;
  for (const Task& task : tasks) idle += static_cast<double>((end - task.clock).count());
  return {to_seconds(end - tenant.start), idle / (kTicksPerSecond * tenant.ranks)};
}

Outcome Runtime::outcome() const {
  Time end{};
  for (const Task& task : ranks_) {
    if (task.state != Task::State::Done) throw DeadlockError(describe_deadlock());
    end = std::max(end, task.clock);
  }
  const double scale = kTicksPerSecond * static_cast<double>(ranks_.size());
  Outcome outcome = {.time_s = to_seconds(end), .messages = message_count_, .bytes = byte_count_};
  for (const Totals& totals : totals_) {
    Breakdown& phase = outcome.phases_s.emplace_back();
    for (std::size_t i = 0; i < totals.size(); ++i) {
      phase[i] = totals[i] / scale;
      outcome.breakdown_s[i] += phase[i];
    }
  }
  double idle = 0;
  for (const Task& task : ranks_) idle += static_cast<double>((end - task.clock).count());
  outcome.breakdown_s[static_cast<std::size_t>(Activity::Idle)] = idle / scale;
  for (double& part : outcome.breakdown_s) part = std::min(part, outcome.time_s);
  std::vector<Time> nic_busy(nics_.size());
  std::ranges::transform(nics_, nic_busy.begin(), &NicQueue::busy);
  outcome.busiest = busiest_resources(resources_, job_.placement, nic_busy, outcome.time_s);
  outcome.warnings = warnings();
  for (const Tenant& tenant : job_.tenants) outcome.tenants.push_back(end_of(tenant));
  if (recorder_) recorder_->conclude(end, resources_, outcome);
  return outcome;
}

std::vector<std::string> Runtime::warnings() const {
  std::vector<std::string> all;
  const std::string& machine = job_.machine.name;
  if (messages_.in_use() > 0)
    all.push_back(fmt::format("{} of the messages sent were never received", messages_.in_use()));
  if (lacked_storage_)
    all.push_back(machine + " gives no storage bandwidth, so reading and writing files takes no time");
  if (lacked_latency_) all.push_back(machine + " gives no node.memory.latency, so dependent loads take no time");
  if (kept_seconds_) {
    all.emplace_back("threads do not shorten compute that is given in seconds; to scale it, use --compute-scale");
  }

  std::vector<double> needed(job_.placement.nodes.size());
  for (const Task& task : ranks_) needed[job_.placement.seats[task.rank].node] += task.largest_working_set;
  for (std::size_t i = 0; i < needed.size(); ++i) {
    const Placement::Node& node = job_.placement.nodes[i];
    const auto capacity = static_cast<double>(node.type->memory.capacity);
    if (needed[i] <= capacity) continue;
    all.push_back(fmt::format(
        "the working set does not fit in memory: node {} needs {} and has {}. The time assumes "
        "no paging; use more nodes or a smaller problem",
        node.number, format_quantity(needed[i], Dimension::Size), format_quantity(capacity, Dimension::Size)));
    break;
  }
  return all;
}

std::string Runtime::describe_deadlock() const {
  std::vector<const Task*> stuck;
  Time end{};
  // Jobs never wait for each other, so the first that is stuck tells a whole story.
  const auto is_stuck = [](const Task& task) { return task.state != Task::State::Done; };
  const Tenant tenant = tenant_of(std::ranges::find_if(ranks_, is_stuck)->rank);
  for (const Task& task : std::span(&ranks_[tenant.first_rank], static_cast<std::size_t>(tenant.ranks))) {
    if (is_stuck(task)) stuck.push_back(&task);
    end = std::max(end, task.clock);
  }
  std::string text =
      fmt::format("deadlock {}after {}: {} of {} ranks cannot go on",
                  job_.tenants.empty() ? "" : fmt::format("in job {} ", quoted_text(tenant.name)),
                  format_quantity(to_seconds(end - tenant.start), Dimension::Duration), stuck.size(), tenant.ranks);
  // A rank that is stuck outside a collective is the likelier cause of the others' waiting.
  std::stable_partition(stuck.begin(), stuck.end(), [](const Task* task) { return !task->in_collective; });
  for (std::size_t i = 0; i < std::min(stuck.size(), kStuckRanksShown); ++i) text += describe_wait(*stuck[i]);
  if (stuck.size() > kStuckRanksShown) text += fmt::format("\n  and {} more ranks", stuck.size() - kStuckRanksShown);
  return text;
}

std::string Runtime::describe_wait(const Task& task) const {
  const int first = tenant_of(task.rank).first_rank;
  const auto peer_text = [&](int peer) -> std::string {
    if (peer == kAnySource) return "any rank";
    return fmt::format("rank {}{}", peer - first, ranks_[peer].state == Task::State::Done ? " (finished)" : "");
  };
  const std::string within = task.in_collective ? fmt::format(" in {}", name_of(task.schedule.collective())) : "";
  std::string text;
  std::size_t count = 0;
  const bool choosing = task.state == Task::State::Choosing;
  for (Id id = 0; id < pendings_.slots(); ++id) {
    const Pending& pending = pendings_[id];
    const bool holds_it_up =
        pending.task == static_cast<Id>(task.rank) && pending.done == kUnknown && (pending.awaited || choosing);
    if (!holds_it_up || ++count > kWaitsShown) continue;
    const Envelope& envelope = pending.envelope;
    std::string what;
    if (pending.kind == OpKind::Collective) {
      what =
          fmt::format("for the other ranks to join a non-blocking {}", name_of(static_cast<Collective>(envelope.tag)));
    } else if (pending.kind == OpKind::Send) {
      what = fmt::format("for {} to receive its message{}, which is synchronous or above the eager limit",
                         peer_text(envelope.source), tag_text(envelope));
    } else {
      what = fmt::format("for a message from {}{}", peer_text(envelope.source), tag_text(envelope));
    }
    text += fmt::format("\n  rank {} waits{} {}, at {}", task.rank - first, within, what,
                        job_.workload.locate(task.rank, pending.place));
  }
  if (count > kWaitsShown) text += fmt::format(", and for {} more", count - kWaitsShown);
  return text;
}

}  // namespace stormglass

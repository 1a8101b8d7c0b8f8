#include "sim/runtime/recorder.hpp"

#include "sim/runtime/runtime.hpp"
#include "sim/runtime/timeline.hpp"

namespace stormglass {

std::unique_ptr<Recorder> Recorder::of(const Job& job) {
  return job.details || job.timeline != nullptr ? std::make_unique<Recorder>(job) : nullptr;
}

Recorder::Recorder(const Job& job) : timeline_(job.timeline) {
  if (job.details) details_.emplace(job);
}

void Recorder::spend(int rank, int phase, Activity activity, Time from, Time until) {
  if (details_) details_->spend(rank, activity, until - from);
  if (timeline_ != nullptr) timeline_->spend(rank, phase, activity, until);
}

void Recorder::launch(Id id, const Transfer& transfer, Time time) {
  if (details_) details_->send(transfer.from, transfer.to, transfer.bytes);
  if (timeline_ != nullptr) timeline_->launch(id, {transfer.from, transfer.to, transfer.bytes, time});
}

void Recorder::arrive(Id id, Time time) {
  if (timeline_ != nullptr) timeline_->arrive(id, time);
}

void Recorder::conclude(Time end, const Resources& resources, Outcome& outcome) {
  if (details_) outcome.details = details_->text(end, resources);
  if (timeline_ != nullptr) timeline_->conclude(end, outcome.warnings);
}

}  // namespace stormglass

#include "workloads/skeleton/cursors.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stormglass::skeleton {
namespace {

using Kind = Instruction::Kind;

enum Word : std::uint8_t { kInstruction, kSlot, kCounters };

constexpr int kEmptyPassLimit = 20'000'000;
constexpr int kEmptyStepLimit = 200'000'000;
constexpr std::size_t kProgressSample = 64;

[[noreturn]] void fail_empty_passes(const std::string& place, int rank, int passes) {
  throw InputError(place, fmt::format("rank {} made {} passes in a row that did nothing", rank, passes),
                   "repeat fewer times, or put the condition outside the loop");
}

}  // namespace

Cursors::Cursors(const Program& program, int ranks)
    : program_(program), stride_(static_cast<std::size_t>(program.depth) + kCounters), words_(stride_ * ranks) {}

bool Cursors::next(int rank, Op& op) {
  std::uint32_t* const cursor = &words_[stride_ * rank];
  std::uint32_t& at = cursor[kInstruction];
  std::uint32_t* const counters = cursor + kCounters;
  const Frame frame = {rank, counters};
  int silent_depth = kLoopDepthLimit;  // the current passes of the loops this deep began in this call
  int passes = 0;
  op = {};
  for (std::int64_t steps = 0;; ++steps) {
    const Instruction& instruction = program_.code[at];
    switch (instruction.kind) {
      case Kind::Pattern: {
        const std::uint32_t slot = cursor[kSlot]++;
        if (slot + 1 == instruction.slots) {
          cursor[kSlot] = 0;
          ++at;
        }
        if (!instruction.pattern->fill(frame, slot, op)) break;
        op.phase = instruction.phase;
        op.place = instruction.place;
        return true;
      }
      case Kind::Unless:
        at = instruction.value(frame) == 0 ? instruction.target : at + 1;
        break;
      case Kind::Jump:
        at = instruction.target;
        break;
      case Kind::Loop:
        counters[instruction.depth] = 0;
        silent_depth = std::min(silent_depth, instruction.depth);
        at = instruction.value(frame) == 0 ? instruction.target : at + 1;
        break;
      case Kind::Again: {
        const bool futile = instruction.passes_alike && silent_depth <= instruction.depth;
        at = !futile && ++counters[instruction.depth] < instruction.value(frame) ? instruction.target : at + 1;
        silent_depth = std::min(silent_depth, instruction.depth);
        if (passes == kEmptyPassLimit || steps > kEmptyStepLimit) {
          fail_empty_passes(program_.places[instruction.place], rank, passes);
        }
        ++passes;
        break;
      }
      case Kind::Stop:
        return false;
    }
  }
}

double Cursors::position(std::size_t rank) const {
  const std::uint32_t* const cursor = &words_[stride_ * rank];
  const Instruction& instruction = program_.code[cursor[kInstruction]];
  double slots = instruction.before + cursor[kSlot];
  for (int index = instruction.loop; index >= 0; index = program_.code[index].loop) {
    const Instruction& loop = program_.code[index];
    if (loop.value.uses() == 0) slots += loop.pass * cursor[kCounters + loop.depth];
  }
  return slots;
}

double Cursors::progress() const {
  const double total = program_.code.back().before;
  const std::size_t ranks = words_.size() / stride_;
  double least = total;
  for (std::size_t rank = 0; rank < ranks; rank += ranks / kProgressSample + 1) least = std::min(least, position(rank));
  return total > 0 ? least / total : 1;
}

}  // namespace stormglass::skeleton

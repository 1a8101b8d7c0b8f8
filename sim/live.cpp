#include "sim/live.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "models/error.hpp"
#include "platforms/machine_file.hpp"
#include "sim/placement_choice.hpp"
#include "sim/smpi_process.hpp"

namespace stormglass {

LiveResult run_live(const Request& request, const LiveProgram& program) {
  const MachineFile file = load_machine(request.machine, request.settings);
  const PlacementChoice choice(request);
  const std::optional<int> ranks = request.ranks ? request.ranks : choice.ranks();
  if (!ranks) throw InputError("-np", "is missing", "say how many ranks run, as in -np 64");
  if (*ranks > kLiveRankLimit) {
    throw InputError("-np", fmt::format("a live run has at most {} ranks, not {}", kLiveRankLimit, *ranks),
                     "for more, write a skeleton of the program and use `stormglass run`");
  }
  const Placement placement = choice.apply(file.machine, *ranks);
  LiveJob job = {file.machine, placement, program, request.seed, request.compute_scale.value_or(1)};
  if (!request.recorded_on.empty()) job.measured_on = load_machine(request.recorded_on).machine.node.core_flops;

  LiveEnd end = run_smpi_live(job);
  if (!end.complete) return {end.status, end.why};
  end.outcome.warnings.insert(end.outcome.warnings.begin(), file.warnings.begin(), file.warnings.end());
  return {end.status, end.why,
          Result{.request = request,
                 .machine = file.machine.name,
                 .workload = std::filesystem::path(program.words.front()).filename(),
                 .engine = Engine::Smpi,
                 .ranks = *ranks,
                 .nodes = static_cast<int>(placement.nodes.size()),
                 .outcome = std::move(end.outcome),
                 .measured = true}};
}

}  // namespace stormglass

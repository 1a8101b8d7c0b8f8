#include "sim/jobs/job_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "models/error.hpp"
#include "models/placement.hpp"
#include "platforms/machine_file.hpp"
#include "sim/allocation_text.hpp"
#include "workloads/skeleton/skeleton.hpp"

namespace stormglass::jobs {
namespace {

constexpr double kComputeScaleLimit = 1e6;

/// One of `names`, or else a path. A word that is no file stays as it is, so that its error can suggest a name.
std::string input_of(const Value& value, const Source& source, const std::vector<std::string>& names) {
  const std::string text = value.text();
  if (text.empty()) value.fail("is empty", "give a name or a path");
  if (std::ranges::count(names, text) > 0) return text;
  const std::filesystem::path path = source.folder / text;
  std::error_code ignored;
  if (std::filesystem::is_fifo(path, ignored))
    value.fail("is a pipe, but a job runs twice", "write it to a file first");
  const bool nowhere = !std::filesystem::exists(path, ignored) && !std::filesystem::exists(text, ignored);
  return nowhere && !names.empty() && text.find_first_of("/.") == std::string::npos ? text : path.string();
}

double number_up_to(const Value& value, double most) {
  const double number = value.number();
  if (number < 0 || number > most) value.fail("is " + value.text(), fmt::format("give a number from 0 to {:g}", most));
  return number;
}

std::string allocation_of(const Value& value) {
  std::vector<std::string> items;
  for (const Value& item : value.items()) items.push_back(item.text());
  std::string text = fmt::format("{}", fmt::join(items, ","));
  try {
    parse_allocation(text);
  } catch (const ValueError& error) {
    throw error.at(value.place());
  }
  return text;
}

Time start_of(const Value& value) {
  const double seconds = value.quantity(Dimension::Duration);
  if (seconds < 0 || seconds >= to_seconds(kTimeLimit))
    value.fail("is " + value.text(), "give a time from 0 to below 100 days");
  return from_seconds(seconds);
}

Request request_of(const Value& job, const Source& source, Request request) {
  const std::optional<Value> workload = job.find("workload");
  const std::optional<Value> trace = job.find("trace");
  if (workload.has_value() == trace.has_value()) {
    job.fail(workload ? "has both a workload and a trace" : "has nothing to run",
             R"(give either "workload" or "trace")");
  }
  if (workload) request.workload = input_of(*workload, source, names_of(shipped_skeletons()));
  if (trace) request.trace = input_of(*trace, source, {});
  if (const auto params = job.find("params")) {
    for (const auto& [key, value] : params->members()) request.params.push_back({key, value.text()});
  }
  if (const auto value = job.find("compute_scale")) request.compute_scale = number_up_to(*value, kComputeScaleLimit);
  if (const auto value = job.find("recorded_on"))
    request.recorded_on = input_of(*value, source, names_of(shipped_machines()));
  if (const auto value = job.find("ranks")) request.ranks = value->count(1, kRankLimit);
  if (const auto value = job.find("ranks_per_node")) request.ranks_per_node = value->count(1, kRankLimit);
  if (const auto value = job.find("threads")) request.threads = value->count(1, kThreadLimit);
  if (const auto value = job.find("serial_share")) request.serial_share = number_up_to(*value, 1);
  if (const auto value = job.find("allocation")) request.allocation = allocation_of(*value);
  if (const auto value = job.find("placement"))
    request.placement = input_of(*value, source, {"block", "cyclic", "random"});
  if (const auto value = job.find("seed")) request.seed = value->parsed(parse_unsigned);
  return request;
}

}  // namespace

std::vector<Entry> read_job_file(const std::string& path, const Request& common) {
  const Source source = read_source(path, "jobs");
  const Json json = parse_json(source);
  const Origins origins = {{"", source.name}};
  const Value file(json, origins);
  file.require_format(kFormat);
  file.allow({"format", "description", "jobs"});
  const std::vector<Value> items = file["jobs"].items();
  if (items.empty() || std::ssize(items) > kJobCountLimit) {
    file["jobs"].fail(fmt::format("has {} jobs", items.size()), fmt::format("list from 1 to {}", kJobCountLimit));
  }
  std::vector<Entry> entries;
  std::set<std::string> names;
  for (const Value& job : items) {
    job.allow({"name", "workload", "trace", "params", "compute_scale", "recorded_on", "ranks", "ranks_per_node",
               "threads", "serial_share", "allocation", "placement", "seed", "start"});
    const std::optional<Value> named = job.find("name");
    const std::string name = named ? named->text() : fmt::format("job{}", entries.size() + 1);
    const bool printable = std::ranges::none_of(name, [](unsigned char letter) { return letter < ' '; });
    if (trimmed(name).empty() || !printable)
      named.value_or(job).fail(quoted_text(name) + " is not a name", "give one line of text");
    if (!names.insert(name).second)
      named.value_or(job).fail("two jobs are named " + quoted_text(name), "give each its own name");
    const std::optional<Value> start = job.find("start");
    entries.push_back({name, fmt::format("{}: job {}", source.name, quoted_text(name)), request_of(job, source, common),
                       start ? start_of(*start) : Time{}});
  }
  return entries;
}

}  // namespace stormglass::jobs

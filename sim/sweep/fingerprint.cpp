#include "sim/sweep/fingerprint.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "models/error.hpp"
#include "platforms/machine_file.hpp"
#include "workloads/skeleton/skeleton.hpp"
#include "workloads/trace/trace.hpp"

namespace stormglass::sweep {
namespace {

namespace fs = std::filesystem;

/// CRC-64 with the polynomial of ECMA-182. It guards against accidents only.
using Checksum = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true>;

std::string digest_of(const Checksum& sum) { return fmt::format("{:016x}", sum.checksum()); }

std::string text_digest(std::string_view text) {
  Checksum sum;
  sum.process_bytes(text.data(), text.size());
  return digest_of(sum);
}

std::string files_digest(const std::set<fs::path>& files) {
  Checksum sum;
  std::array<char, 1 << 16> block{};
  for (const fs::path& file : files) {
    std::ifstream stream = open_input(file, "input");
    while (stream.read(block.data(), block.size()).gcount() > 0) {
      sum.process_bytes(block.data(), static_cast<std::size_t>(stream.gcount()));
    }
    sum.process_byte(0);
  }
  return digest_of(sum);
}

std::set<std::string> distinct(const Plan& plan, std::initializer_list<std::string Request::*> fields) {
  std::set<std::string> names;
  for (const Request& request : plan.requests) {
    for (const auto field : fields) names.insert(request.*field);
  }
  names.erase("");
  return names;
}

}  // namespace

Fingerprint fingerprint(const Plan& plan) {
  std::string flags;
  for (const Request& request : plan.requests) flags += fmt::format("{}\n", fmt::join(run_arguments(request), "\t"));
  Fingerprint print = {{"the version of stormglass", std::string(version())}, {"the flags", text_digest(flags)}};
  for (const std::string& name : distinct(plan, {&Request::machine, &Request::recorded_on})) {
    print["the machine " + name] = text_digest(json_text(*load_machine(name).tree));
  }
  for (const std::string& name : distinct(plan, {&Request::workload})) {
    print["the workload " + name] = text_digest(find_source(name, shipped_skeletons(), "workload").text);
  }
  for (const std::string& name : distinct(plan, {&Request::placement})) {
    if (fs::is_regular_file(name)) print["the placement " + name] = files_digest({name});
  }
  for (const std::string& name : distinct(plan, {&Request::trace})) {
    print["the trace " + name] = files_digest(files_of_trace(name));
  }
  return print;
}

std::set<fs::path> input_files(const Plan& plan) {
  std::set<fs::path> files;
  for (const std::string& name :
       distinct(plan, {&Request::machine, &Request::recorded_on, &Request::workload, &Request::placement})) {
    files.insert(name);
  }
  for (const std::string& name : distinct(plan, {&Request::trace})) files.merge(files_of_trace(name));
  return files;
}

}  // namespace stormglass::sweep

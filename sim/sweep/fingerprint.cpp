#include "sim/sweep/fingerprint.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "models/error.hpp"
#include "platforms/machine_file.hpp"
#include "workloads/skeleton/skeleton.hpp"
#include "workloads/trace/ti/layout.hpp"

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

/// An OTF2 archive has definitions and a folder of events beside its anchor, and SimGrid's index lists rank files.
std::set<fs::path> trace_files(const fs::path& path) {
  const fs::path top = fs::is_directory(path) ? path / "traces.otf2" : path;
  std::set<fs::path> files = {top};
  if (top.extension() == ".otf2") {
    files.insert(fs::path(top).replace_extension(".def"));
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::path(top).replace_extension(), ignored)) files.insert(entry);
    std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
    return files;
  }
  try {
    trace::FileSet listed;
    for (const int file : trace::ti::find_ranks(top, listed).files) files.insert(listed.name(file));
  } catch (const InputError&) {
    return {top};  // It has loaded, so it is in our own format, which is one file.
  }
  return files;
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
    print["the trace " + name] = files_digest(trace_files(name));
  }
  return print;
}

std::set<fs::path> input_files(const Plan& plan) {
  std::set<fs::path> files;
  for (const std::string& name :
       distinct(plan, {&Request::machine, &Request::recorded_on, &Request::workload, &Request::placement})) {
    files.insert(name);
  }
  for (const std::string& name : distinct(plan, {&Request::trace})) files.merge(trace_files(name));
  return files;
}

}  // namespace stormglass::sweep

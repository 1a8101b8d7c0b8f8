#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/result.hpp"
#include "tools/cli/command.hpp"

// Flags that several commands share. Each writes into its argument, which must outlive it.

namespace stormglass {

enum class Format : std::uint8_t { AsText, AsJson, AsCsv, AsXml };

Flag text_flag(std::string name, std::string value_name, std::string help, std::string& target);
Flag switch_flag(std::string name, std::string help, bool& target);
/// The first of `allowed` is the default.
Flag format_flag(const std::vector<Format>& allowed, Format& target);
Flag set_flag(std::vector<Assignment>& target);
Flag jobs_flag(int& target);

/// Each throws `ValueError` for text that is not such a value.
std::size_t parse_choice(const std::string& text, const std::vector<std::string>& names);
int parse_count(const std::string& text, int most);
int parse_ranks(const std::string& text);

/// The flags that describe one run.
std::vector<Flag> request_flags(Request& request);
/// Those of them that have the given names.
std::vector<Flag> request_flags(Request& request, const std::vector<std::string>& names);
void require_machine(const Request& request);
/// Refuses a request that lacks a machine, or has other than one of a workload and a trace.
void require_complete(const Request& request);

}  // namespace stormglass

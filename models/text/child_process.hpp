#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace stormglass {

/// As `fork`, but the child is killed when its parent ends, however that happens.
pid_t fork_tied();

/// Waits for a child to end, and returns its wait status.
int wait_for_child(pid_t child);

/// The status that a shell would report: the exit status, or 128 plus the signal.
int shell_status(int wait_status);

/// Why a child that owed an answer gave none: its signal's name, or "no result".
std::string cause_of_silence(int wait_status);

/// The null-terminated list that `exec` takes. It points into `words`.
std::vector<char*> argument_list(std::vector<std::string>& words);

/// Where the running program is, past any symbolic link.
std::filesystem::path program_folder();

/// Where a file that comes with the program is: beside it in a build, and in lib/stormglass once installed.
std::filesystem::path companion_path(const std::string& name);

}  // namespace stormglass

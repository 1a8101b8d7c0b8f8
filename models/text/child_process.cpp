#include "models/text/child_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace stormglass {

pid_t fork_tied() {
  // Both would write what is buffered, and a caller that ignores SIGCHLD would leave us no status to wait for.
  std::fflush(nullptr);
  if (const auto handler = std::signal(SIGCHLD, SIG_DFL); handler != SIG_IGN) std::signal(SIGCHLD, handler);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  return 0;
}

int wait_for_child(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::string cause_of_silence(int wait_status) {
  return WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : "no result";
}

std::vector<char*> argument_list(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

std::filesystem::path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::filesystem::path companion_path(const std::string& name) {
  const std::filesystem::path folder = program_folder();
  const std::filesystem::path installed = folder.parent_path() / "lib/stormglass" / name;
  return std::filesystem::exists(folder / name) ? folder / name : installed;
}

}  // namespace stormglass

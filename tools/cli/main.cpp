#include <csignal>
#include <cstdio>
#include <filesystem>
#include <new>

#include "models/error.hpp"
#include "models/text/output_file.hpp"
#include "tools/cli/commands.hpp"

namespace {

using stormglass::ExitStatus;

int fail(ExitStatus status, const char* message, const char* advice = "") {
  std::fprintf(stderr, "stormglass: %s%s\n", message, advice);
  return static_cast<int>(status);
}

void stop(int signal) {
  stormglass::discard_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int main(int argc, char** argv) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  try {
    return static_cast<int>(stormglass::run_command_line(argc, argv));
  } catch (const stormglass::InputError& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const stormglass::ValueError& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const stormglass::DeadlockError& error) {
    return fail(ExitStatus::Deadlock, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ExitStatus::BadInput, error.what(), "; check the path");
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::BadInput, "out of memory", "; use fewer ranks, or --engine flow");
  } catch (const std::exception& error) {
    return fail(ExitStatus::Bug, error.what(), "; this is a bug, so please report it with the command line");
  }
}

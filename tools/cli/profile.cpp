#include "tools/cli/commands.hpp"
namespace stormglass {
namespace {
class X : public Command {
  Help help() const override { return {"profile", "", {}}; }
  std::vector<Flag> flags() override { return {}; }
  ExitStatus run() override { return ExitStatus::Bug; }
};
}
std::unique_ptr<Command> profile_command() { return std::make_unique<X>(); }
}

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platforms/machine_file.hpp"
#include "sim/calibrate/measurement.hpp"

namespace stormglass {

/// One value that calibration gave the base.
struct Change {
  std::string path;
  std::string before;  ///< empty if the base had none
  std::string after;   ///< as `--set` takes it
  std::string from;    ///< the files, or why the base's value cannot hold
  bool disproved = false;
};

/// The base machine with the changes so far.
class Draft {
 public:
  Draft(std::string base, std::vector<Assignment> settings);

  /// Without its noise, which a benchmark's many repetitions average out. Valid until the next change.
  const Machine& machine();
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  [[nodiscard]] bool measured(std::string_view path) const;

  /// Sets a value that these measurements give, and marks them as used.
  void fit(const std::string& path, std::string value, std::span<Measurement* const> from);
  /// Sets a value in place of one that cannot hold, for the reason given.
  void correct(const std::string& path, std::string value, const std::string& why);
  void remove(const std::string& path);

  /// Corrects a bandwidth that is now `limit`, if that is less than `rate`.
  void raise(const std::string& path, Bandwidth limit, double rate, const Measurement& witness);
  /// The same for the links between the witness's two nodes.
  void raise_links(double rate, const Measurement& witness);

  /// A complete machine file, with a source for every value.
  [[nodiscard]] Json file(const std::string& name);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return now_.warnings; }

 private:
  void change(Change change);

  std::string base_;
  std::vector<Assignment> settings_;
  MachineFile original_;
  MachineFile now_;
  bool stale_ = false;
  std::vector<Change> changes_;
};

/// Values as a machine file holds them, to four digits. A rate is rounded up, so that it stays a bound.
std::string time_text(double seconds);
std::string rate_text(double bytes_per_s);

}  // namespace stormglass

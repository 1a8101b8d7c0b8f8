#pragma once

// What `stormglass record` and the ranks agree on. They meet in one folder, where rank R writes the file R: a line
// "RANKS CLOCK", then its section of the trace, in which lines may be blank or padded with blanks.

namespace stormglass::record {

inline constexpr const char* kPreloadLibrary = "libstormglass_preload.so";
inline constexpr const char* kRecorderLibrary = "libstormglass_record.so";

inline constexpr const char* kFolderVariable = "STORMGLASS_RECORD_FOLDER";
inline constexpr const char* kClockVariable = "STORMGLASS_RECORD_CLOCK";  ///< auto, wall or cpu

/// Its first line says why there can be no trace, as "problem; fix". It stays empty if the disk is full.
inline constexpr const char* kProblemFile = "problem";

}  // namespace stormglass::record

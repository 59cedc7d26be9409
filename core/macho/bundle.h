// Finds the binaries in an .app, a .framework or another bundle folder.
#pragma once

#include <string>
#include <vector>

#include "target/file_data.h"

namespace objcscope::macho {

struct Input {
  FileData file;
  bool embedded = false;  ///< Found in a bundle's Frameworks folder, not asked for by name.
};

/// Each path's file, or its bundle's main binary and then the embedded ones; every file once.
/// Embedded folders that hold no binary are told of in `notes`.
std::vector<Input> find_binaries(const std::vector<std::string>& paths,
                                 std::vector<std::string>& notes);

}  // namespace objcscope::macho

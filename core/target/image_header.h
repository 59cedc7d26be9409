#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace objcscope {

/// What an image's header says about it, in either file format.
struct ImageHeader {
  std::string id;                          ///< The bytes of LC_UUID or the GNU build id, or empty.
  std::string install_name;                ///< LC_ID_DYLIB or DT_SONAME, or empty.
  std::vector<std::string> dependencies;   ///< In link order, without upward links.
  std::optional<uint64_t> source_version;  ///< In LC_SOURCE_VERSION's encoding.
  std::optional<uint32_t> platform;        ///< As LC_BUILD_VERSION numbers them.
  bool executable = false;
  bool arm64e = false;
  bool in_shared_cache = false;
};

}  // namespace objcscope

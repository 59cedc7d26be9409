#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/clean_pages.h"
#include "objc4/detect.h"
#include "objc4/layout.h"
#include "objc4/roots.h"
#include "objc4/verdicts.h"
#include "target/kept_memory.h"
#include "target/memory.h"
#include "target/report.h"

namespace objcscope {

// Limits on what the target may claim, each far above any real app's.
constexpr uint64_t kMaxListEntries = 1 << 18;  ///< Methods, ivars and so on in one list.
constexpr uint64_t kMaxListsPerClass = 1 << 16;
constexpr uint64_t kMaxTableBuckets = 1 << 23;  ///< Also entries in a section, and classes.
constexpr uint64_t kMaxChainLength = 1024;      ///< Superclasses.
constexpr uint64_t kMaxTextBytes = 1 << 28;     ///< All the names that one command copies.
/// After this many bad entries, an array's count or address is what is wrong.
constexpr int kMaxBadElements = 8;

struct Options {
  std::optional<std::string> runtime;     ///< An objc4 tag that overrides detection.
  std::map<std::string, uint64_t> roots;  ///< Addresses that override symbols, by root name.
  Report::Progress progress;
  KeptMemory* kept = nullptr;     ///< What earlier commands left. Only one may use it at a time.
  size_t cap_ceiling = SIZE_MAX;  ///< Lowers every cap on a search.
};

/// The Objective-C runtime of one target, for the length of one command.
class Runtime {
 public:
  Runtime(Target& target, const Options& options);

  uint64_t strip(uint64_t pointer) const { return pointer & layout.address_mask; }
  /// On arm64, malloc may put a tag in bits 56 to 59. Bit 63 marks a tagged pointer, which is no
  /// address at all.
  uint64_t without_memory_tag(uint64_t word) const {
    return layout.arch == Arch::arm64 && word >> 60 == 0 ? word << 8 >> 8 : word;
  }
  bool has_memory_tag(uint64_t word) const { return without_memory_tag(word) != word; }
  uint64_t pointer(uint64_t address) { return strip(memory.u64(address)); }
  /// In an image's code, or in memory that is no image's, as a trampoline is.
  bool may_be_code(uint64_t address);
  /// A C string for display: empty if null, and a placeholder with a warning if unreadable.
  std::string text(uint64_t address);
  /// The pointers in a section such as objc_classlist, as far as they can be read.
  std::vector<uint64_t> section_pointers(size_t image, std::string_view name);

  /// The address of that class, by its symbol.
  std::optional<uint64_t> nsobject();
  const std::optional<RootAddress>& find(Root root);
  /// Whether `find` would give it without a search.
  bool is_named(Root root);
  /// Throws missing_symbol, saying how to supply it.
  uint64_t require(Root root);
  /// Warns if `lock` is held, since what it guards may then be half changed.
  void check_lock(Root lock);
  /// False if the lock cannot be found or read.
  bool is_held(Root lock);
  /// For the end of a command: warns if the process has gone meanwhile. A guess that fails to read
  /// memory gives no warning, so nothing else need show it.
  void check_process();
  /// Warns if the answer rests on a global that a core leaves out, since nothing can show that it
  /// was never written.
  void check_variable(uint64_t address);
  static constexpr const char* kCompressedAdvice =
      ", because this core leaves out the pages that the system had compressed; save it again with "
      "`process save-core --style full`";
  /// What to add to a message about a failed read, if a core's style is to blame.
  std::string advice_on_gaps() const;

  /// For the end of a command: leaves the read-only pages that it has read for the next.
  void keep_constant_pages();

  /// Whether libobjc, and so the rest of the system, comes from a shared cache.
  bool has_shared_cache() const { return has_shared_cache_; }
  /// Whether it lies among the selectors and tables that the cache builder has added to libobjc.
  bool is_in_objc_ro(uint64_t address) const { return address - objc_ro_.address < objc_ro_.size; }
  /// Whether one of the shared cache's selectors starts there.
  bool is_cached_selector(uint64_t address);
  /// The address that direct selectors and preoptimised caches count from.
  uint64_t selector_base();
  /// Absent if libobjc has no symbol for the shared cache's range.
  std::optional<bool> in_shared_cache(uint64_t address);
  /// OBJC_DISABLE_PREATTACHED_CATEGORIES is set. False if libobjc has no symbol for the option.
  bool ignores_preattached_categories();

  Target& target;
  Report report;
  WithCleanPages source;
  Memory memory;
  ImageSet images;
  const Libobjc libobjc;
  const Detection detection;
  const Layout& layout = detection.layout;
  Verdicts verdicts{report, layout};
  KeptMemory* kept = nullptr;  ///< Null unless this is a live process with a shared cache.

 private:
  std::map<Root, std::optional<RootAddress>> roots_;
  std::map<Root, bool> named_;
  std::optional<std::optional<uint64_t>> nsobject_;
  bool has_shared_cache_ = false;
  Memory::Range objc_ro_{0, 0};
  uint64_t selector_base_ = 0;
  uint64_t text_bytes_ = 0;
  std::optional<std::optional<Memory::Range>> shared_cache_;
  std::optional<bool> ignores_preattached_;
};

}  // namespace objcscope

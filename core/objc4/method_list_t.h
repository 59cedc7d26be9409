#pragma once

#include "objc4/list_array_tt.h"

namespace objcscope {

struct method_t {
  uint64_t address;
  /// Compare selectors by this text: until a list is fixed up, it names the image's own copy.
  std::string_view name;
  uint64_t types;
  uint64_t imp;  ///< As the list holds it. A small method's may be overridden in a side map.
  uint64_t selector = 0;  ///< Where `name` lies.

  bool is_named() const { return name.data() != nullptr; }
};

/// How entries are stored: as pointers, or as offsets with one of three ways to the name.
OBJCSCOPE_ENUM(MethodFormat, pointers, relative_selref, relative_direct, relative_base)

struct method_list_t : entsize_list_tt {
  MethodFormat format;

  /// `pointer` is as its container holds it, signature and all.
  static method_list_t read(Runtime& runtime, uint64_t pointer);
  /// Brings in the entries and names of these lists, a level at a time. The names of the shared
  /// cache's lists are scattered over tens of megabytes, so they can be left out.
  static void prefetch(Runtime& runtime, std::span<const uint64_t> pointers,
                       bool with_cached_names = true);

  bool is_small() const { return format != MethodFormat::pointers; }
  /// Its selectors are the shared cache's own, so that equal names have equal addresses.
  bool is_direct() const { return is_small() && format != MethodFormat::relative_selref; }
  /// The runtime has given the entries of this list of pointers their unique selectors.
  bool is_uniqued() const { return !is_small() && (flags & 1) != 0; }
  method_t method(Runtime& runtime, uint32_t index) const;
  method_t method_without_name(Runtime& runtime, uint32_t index) const;

  /// If the runtime may be sorting it at this moment: its entries as the image's file has them,
  /// or else an Error. `cls` is the class that it belongs to or extends.
  std::optional<std::vector<method_t>> before_sorting(Runtime& runtime,
                                                      const std::optional<objc_class>& cls) const;
  /// The first entry that passes `test` in the list at `pointer`, which may be 0. It allows for
  /// that.
  static std::optional<method_t> find(Runtime& runtime, uint64_t pointer,
                                      const std::optional<objc_class>& cls,
                                      const std::function<bool(const method_t&)>& test);
};

}  // namespace objcscope

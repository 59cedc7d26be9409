#pragma once

#include <unordered_set>

#include "analysis/names.h"
#include "objc4/future_classes.h"
#include "target/address_map.h"

namespace objcscope {

struct Class {
  uint64_t address;
  std::string name;
  std::optional<size_t> image;
  /// Absent for a Swift stub, and for a class in a file that was not given.
  std::optional<objc_class> data;
  bool is_stub = false;

  bool is_meta() const { return data && data->is_meta(); }
};

/// One stop on a method lookup's way up.
struct Level {
  const Class* cls;
  Side side;
};

struct Chain {
  std::vector<Level> levels;
  /// False if it ends at a damaged or unseen class instead of at a root.
  bool complete = true;
};

/// Classes by address and by name. Each is decoded once.
class ClassTable {
 public:
  explicit ClassTable(Runtime& runtime) : runtime_(runtime), futures_(runtime) {}

  /// Throws if there is no readable class there. Gives the future class that replaced one.
  const Class& at(uint64_t address);
  /// For any word at all: null, and no warning, unless it is a well-formed class or metaclass.
  const Class* as_class(uint64_t address);
  /// The class itself, or its metaclass; null if it has no data.
  const objc_class* side(const Class& cls, Side side);
  /// The class that `meta` is the metaclass of, or null.
  const Class* nonmeta(const Class& meta);
  /// From `cls` up to its root; on the class side, on through the root's instance side.
  Chain chain(const Class& cls, Side side);
  /// Where a super send from `level` searches.
  Chain chain_above(const Level& level);
  /// In files: whether launch will realize it.
  bool is_realized(const Class& cls);

  std::vector<const Class*> in_image(size_t image);
  /// The classes in these images. With no filter, also those made at run time.
  std::vector<const Class*> in(const ImageFilter& filter);
  const std::vector<const Class*>& all();

  /// Asks the debugger's symbols and the runtime's name table, which cost a few reads.
  std::vector<const Class*> named_quickly(const std::string& name);
  /// Goes on to scan every class if that finds none.
  std::vector<const Class*> named(const std::string& name);
  /// Whether objc_getClass gives this one of several classes with its name.
  std::optional<bool> is_found_by_name(const Class& cls);

 private:
  void add(std::vector<const Class*>& classes, const std::vector<uint64_t>& addresses);
  std::vector<uint64_t> realized_tree(const std::vector<const Class*>& known);

  Runtime& runtime_;
  FutureClasses futures_;
  AddressMap<Class> classes_;
  AddressMap<const Class*> probed_;
  std::optional<std::vector<const Class*>> all_;
  std::optional<std::unordered_set<uint64_t>> realized_at_launch_;
};

}  // namespace objcscope

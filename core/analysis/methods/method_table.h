#pragma once

#include "analysis/classes/category_table.h"
#include "objc4/method_list_t.h"

namespace objcscope {

/// A list is a class's own, a category's, or was added at run time. Only a method that the method
/// cache has, against what the lists say, is the `cache`'s.
OBJCSCOPE_ENUM(OwnerKind, class_, category, runtime, cache)

/// One of a class's method, property or protocol lists, and where it came from.
struct OwnedList {
  uint64_t pointer;  ///< As its container holds it.
  uint64_t address;
  OwnerKind kind;
  std::string owner;
  std::optional<size_t> image;
  bool attached;
  bool has_owner = true;  ///< If not, `owner` is a placeholder.
};

struct MethodList : OwnedList {
  const Class* cls;
  Side side;
  std::optional<MethodFormat> format;
  std::vector<method_t> methods;
  std::optional<std::string> error;  ///< Why `methods` is incomplete.
  /// Another list of this class and side has its owner, as when a category is linked twice.
  bool has_namesake = false;
  bool has_namesake_in_image = false;
  bool has_names = true;  ///< If not, some entries have only the addresses of their selectors.
  /// Each of its selectors is at the address that the runtime uses for that name.
  bool is_uniqued = false;

  bool is_direct() const {
    return format == MethodFormat::relative_base || format == MethodFormat::relative_direct;
  }
  /// Its owner where a class's name is meant, as in -[Foo(Bar) run]: never "runtime".
  const std::string& holder() const { return kind == OwnerKind::runtime ? cls->name : owner; }
};

struct MethodLists {
  std::vector<MethodList> lists;
  bool complete = true;
};

struct Method {
  const MethodList* list;
  const method_t* entry;
};

struct Lookup {
  /// Every implementation in search order: the first wins.
  std::vector<Method> found;
  /// False if something unreadable or unseen is searched before the winner.
  bool certain = true;

  const Method* winner() const { return found.empty() ? nullptr : &found.front(); }
};

/// How much to read of the shared cache's lists, where each step costs a read or more for every
/// image. Other lists are always read whole.
enum class Detail { entries, owners, names };

/// A class's lists in search order, with waiting categories where they will land.
class MethodTable {
 public:
  MethodTable(Runtime& runtime, ClassTable& classes, CategoryTable& categories)
      : runtime_(runtime), classes_(classes), categories_(categories) {}

  /// False if some could not be read; `lists` has the rest.
  bool owned_lists(const Class& cls, Side side, ListKind kind, std::vector<OwnedList>& lists);
  /// The method lists that the class has now. It spares the search for categories that wait.
  std::vector<OwnedList> attached_lists(const Class& cls, Side side);
  const MethodLists& of(const Class& cls, Side side, Detail detail = Detail::names);
  /// The same, for a walk of every class that looks at each once. Unless they are known already,
  /// they are built in `scratch` and not kept.
  const MethodLists& once(const Class& cls, Side side, MethodLists& scratch);
  /// At least the lists that lie in this image.
  const MethodLists& of(const Class& cls, Side side, size_t image);
  /// At least the lists that lie in the app's images.
  const MethodLists& of_app(const Class& cls, Side side);
  /// The entries, with names and owners for at least those that `wanted` picks, those outside the
  /// shared cache, and all that share a selector with either.
  const MethodLists& named_where(const Class& cls, Side side,
                                 const std::function<bool(const Method&)>& wanted);
  /// Brings in both sides of these classes together.
  void prefetch(std::span<const Class* const> classes, Detail detail = Detail::names);

  /// The list's owner, with as much of its place as tells it from its namesakes.
  std::string label(const MethodList& list) const;

  /// In this class alone.
  Lookup find(const Class& cls, Side side, std::string_view selector,
              Detail detail = Detail::entries);
  /// Up the chain, as far as the first class that has it.
  Lookup lookup(const Chain& chain, std::string_view selector, Detail detail = Detail::entries);
  /// The address that the runtime uses for this selector, if a list has shown it.
  std::optional<uint64_t> known_selector(std::string_view name) const;
  /// For one that an image's selector reference holds. `name` must last as long as the table.
  void learn_selector(std::string_view name, uint64_t address) {
    selectors_.emplace(name, address);
  }

  /// What the runtime calls: a small method's replacement, if it has one.
  uint64_t imp(const Method& method);
  /// False if replacements of small methods cannot be seen.
  bool knows_small_imps();
  /// Their replacements, by the address of the entry.
  const std::unordered_map<uint64_t, uint64_t>& replaced_small_methods();
  /// Where the code that this IMP runs lies: for a block's trampoline, the block's.
  uint64_t code_behind(uint64_t imp);

 private:
  using ImageTest = std::function<bool(size_t)>;

  OwnedList attribute(const Class& cls, uint64_t pointer, uint64_t base);
  bool locate(const Class& cls, Side side, ListKind kind, std::vector<OwnedList>& lists);
  void build(const Class& cls, Side side, Detail detail, const ImageTest& only,
             MethodLists& result);
  const MethodLists& part_of(const Class& cls, Side side, size_t key, const ImageTest& only);
  MethodLists& lists_of(const Class& cls, Side side, Detail detail);
  void decode(MethodList& list);

  static void mark_namesakes(std::vector<MethodList>& lists);
  static std::string owner_or_placeholder(const Class& cls, const Category* category);
  void add_owners(const Class& cls, const std::vector<OwnedList*>& lists);
  void add_owners(MethodLists& lists, const std::function<bool(const MethodList&)>& wanted);
  void add_names(MethodLists& lists, const std::function<bool(const Method&)>& wanted);
  void name_matches(MethodLists& lists, std::string_view selector);

  Runtime& runtime_;
  ClassTable& classes_;
  CategoryTable& categories_;
  AddressMap<MethodLists> lists_;  // By class address, plus 1 for its class side.
  std::map<std::pair<uint64_t, size_t>, MethodLists> lists_by_image_;
  std::unordered_map<std::string_view, uint64_t> selectors_;
  std::deque<std::string> placeholders_;  // For the names that could not be read.
  std::unordered_map<uint64_t, uint64_t> code_behind_;
  std::optional<bool> knows_small_imps_;
  std::unordered_map<uint64_t, uint64_t> small_imps_;
  uint64_t decoded_ = 0;
  bool prefetched_ = false;
};

}  // namespace objcscope

#pragma once

#include "analysis/classes/class_table.h"
#include "objc4/category_t.h"

namespace objcscope {

struct Category : category_t {
  std::string owner;  ///< "Foo(Bar)".
  const Class* target;
  std::optional<size_t> image;

  uint64_t methods(Side side) const {
    return side == Side::class_ ? classMethods : instanceMethods;
  }
};

/// Where categories are, whose lists are whose, and which still wait for their class.
class CategoryTable {
 public:
  CategoryTable(Runtime& runtime, ClassTable& classes) : runtime_(runtime), classes_(classes) {}

  /// Null for a category that the runtime ignores because its class is missing or dropped.
  const Category* at(uint64_t address);
  /// Even for one that is ignored. If its class is missing, `target` is null and the owner is "?".
  Category describe(uint64_t address);
  /// In section order.
  const std::vector<const Category*>& in_image(size_t image);
  /// In the order in which the runtime attaches them.
  const std::vector<const Category*>& all();
  /// Those of this image that `at` gives null for.
  std::vector<Category> ignored_in(size_t image);

  /// The category that a method, property or protocol list belongs to. Attached lists do not
  /// record it, so the list's address is matched against its image's category_t records.
  const Category* owner_of(uint64_t list);
  /// The categories that are not attached to this side yet, oldest first. Where that has to be
  /// judged from the images, attached ones may be among them: the caller knows the class's lists.
  std::vector<const Category*> waiting(const Class& cls, Side side);
  /// Whether `waiting` has the runtime's own table to go by.
  bool knows_what_waits();

 private:
  std::optional<std::vector<const Category*>> in_one_app_image(const Class& cls);
  std::vector<uint64_t> listed(size_t image);
  bool owns(const category_t& category, uint64_t list);
  bool discovery_is_pending();

  Runtime& runtime_;
  ClassTable& classes_;
  std::unordered_map<uint64_t, Category> categories_;
  std::unordered_map<size_t, std::vector<const Category*>> by_image_;
  std::unordered_map<uint64_t, const Category*> by_list_;
  std::optional<std::vector<const Category*>> all_;
  AddressMap<std::vector<const Category*>> by_class_;
  std::optional<UnattachedCategories> unattached_;
  std::optional<bool> pending_;
  std::optional<bool> predicted_order_;  // The runtime's list of images is unavailable.
};

}  // namespace objcscope

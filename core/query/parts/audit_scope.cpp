// Which classes an audit has to look at. Nearly all of a real process is the shared cache, and of
// that only the classes that the app has extended, hooked or taken the name of can be in a finding.
#include <algorithm>

#include "analysis/classes/realized_classes.h"
#include "objc4/NXMapTable.h"
#include "query/audit.h"

namespace objcscope {
namespace {

// Such a list is the cache builder's, and only the runtime's side table can change what it does.
bool is_constant(Inspector& inspector, const ClassHashTable& table, uint64_t list) {
  if (!table.covers(list)) return false;
  const Section* section = inspector.images.section_at(list);
  return section != nullptr ? section->name == "objc_methlist" : inspector.is_in_objc_ro(list);
}

// The realized classes that have a list of any other kind, or a hook that is not the system's.
std::vector<uint64_t> changed_classes(Audit& audit, const ClassHashTable& table,
                                      const std::vector<objc_class>& realized) {
  Inspector& inspector = audit.inspector;
  std::vector<Memory::Range> containers;
  containers.reserve(realized.size());
  std::unordered_map<uint64_t, uint64_t> class_of_meta;
  for (const objc_class& cls : realized) {
    const uint64_t container = list_container(inspector, cls, ListKind::methods);
    if (has_several_lists(inspector, cls, ListKind::methods)) containers.push_back({container, 64});
    if (!cls.is_meta()) class_of_meta[cls.isa] = cls.address;
  }
  inspector.memory.prefetch(containers);

  std::vector<uint64_t> changed;
  std::multimap<uint64_t, uint64_t> class_of_list;
  for (const objc_class& side : realized) {
    inspector.report.step("reading method lists", 0, realized.size());
    const uint64_t cls = side.is_meta() ? class_of_meta[side.address] : side.address;
    if (cls == 0) continue;  // Only the metaclass has been realized so far.
    std::vector<uint64_t> lists;
    read_lists(inspector, side, ListKind::methods, lists);
    for (const uint64_t pointer : lists) {
      const uint64_t list = inspector.strip(pointer);
      class_of_list.emplace(list, cls);
      if (!is_constant(inspector, table, list)) changed.push_back(cls);
    }
  }
  for (const auto& [entry, imp] : inspector.methods.replaced_small_methods()) {
    const auto after = class_of_list.upper_bound(entry);
    if (after == class_of_list.begin() || !table.covers(entry)) continue;
    if (!audit.concerns_hook(entry, inspector.images.at(entry), imp)) continue;
    const auto [first, last] = class_of_list.equal_range(std::prev(after)->first);
    for (auto each = first; each != last; ++each) changed.push_back(each->second);
  }
  return changed;
}

}  // namespace

bool is_worth_following(Audit& audit, const Class* asked, const Method& method) {
  Inspector& inspector = audit.inspector;
  const MethodList& list = *method.list;
  const uint64_t imp = inspector.methods.imp(method);
  if (list.kind != OwnerKind::runtime) {
    if (audit.concerns(list.image)) return true;
    const bool is_own = list.format == MethodFormat::pointers
                            ? inspector.images.at(imp) == list.image
                            : imp == method.entry->imp;
    // One of the system's hooks may lie on top of one of the app's.
    return !is_own && (audit.concerns_hook(method.entry->address, list.image, imp) ||
                       inspector.images.at(inspector.methods.code_behind(imp)));
  }
  const auto owner = inspector.images.at(inspector.methods.code_behind(imp));
  if (audit.concerns(owner) || list.cls == asked || (asked != nullptr && !list.cls->image))
    return true;
  return std::ranges::any_of(
      inspector.classes.chain(*list.cls, list.side).levels,
      [&](const Level& each) { return each.cls->image && audit.concerns(each.cls->image); });
}

std::optional<std::vector<const Class*>> classes_that_may_concern(Audit& audit) {
  Inspector& inspector = audit.inspector;
  if (!inspector.has_shared_cache() || audit.concerns(inspector.libobjc.image)) return {};
  const ClassHashTable* table = inspector.classes.shared_cache_classes();
  if (table == nullptr) return {};
  std::vector<size_t> outside;
  for (size_t image = 0; image < inspector.images.size(); ++image) {
    if (!table->covers(inspector.images[image].header)) {
      outside.push_back(image);
    } else if (audit.concerns(image)) {
      return {};
    }
  }

  std::unordered_set<std::string_view> names;
  std::vector<uint64_t> listed;
  std::vector<uint64_t> others;
  for (const Class* cls : inspector.classes.in_images(outside, {})) {
    names.insert(cls->name);
    if (cls->data && cls->data->rw) listed.push_back(cls->address);
  }
  for (const size_t image : outside) {
    for (const Category* category : inspector.categories.in_image(image))
      others.push_back(category->target->address);
  }
  for (const ClassHashTable::Entry& entry : table->loaded) {
    if (names.contains(entry.name)) others.push_back(entry.cls);
  }
  // After any damage, the walk of every image says what exactly is missing.
  const auto changed = probe([&] {
    for (const auto& pair : read_named_classes(inspector).pairs(inspector)) {
      if (!inspector.images.at(pair.value)) listed.push_back(pair.value);
    }
    return changed_classes(audit, *table, realized_classes(inspector, *table, listed));
  });
  if (!changed) return {};
  others.insert(others.end(), changed->begin(), changed->end());
  return inspector.classes.in_images(outside, others);
}

}  // namespace objcscope

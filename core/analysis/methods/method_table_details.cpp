// The owners and selectors' names of the shared cache's lists, which MethodTable reads only as far
// as a question needs them.
#include <algorithm>

#include "analysis/classes/list_owners.h"
#include "analysis/methods/method_table.h"

namespace objcscope {

void MethodTable::mark_namesakes(std::vector<MethodList>& lists) {
  if (lists.size() < 3 && (lists.size() < 2 || lists[0].owner != lists[1].owner)) return;
  std::map<std::string_view, int> owners;
  std::map<std::pair<std::string_view, std::optional<size_t>>, int> places;
  for (const MethodList& list : lists) {
    ++owners[list.owner];
    ++places[{list.owner, list.image}];
  }
  for (MethodList& list : lists) {
    // The runtime makes a list for each method.
    if (list.kind == OwnerKind::runtime || !list.has_owner) continue;
    list.has_namesake = owners[list.owner] > 1;
    list.has_namesake_in_image = places[{list.owner, list.image}] > 1;
  }
}

std::string MethodTable::owner_or_placeholder(const Class& cls, const Category* category) {
  return category != nullptr ? category->owner : cls.name + "(?)";
}

void MethodTable::add_owners(const Class& cls, const std::vector<OwnedList*>& lists) {
  if (lists.empty()) return;
  std::vector<uint64_t> addresses(lists.size());
  std::ranges::transform(lists, addresses.begin(), &OwnedList::address);
  const std::vector<std::string> names = system_category_names(runtime_, cls, addresses);
  for (size_t i = 0; i < lists.size(); ++i) {
    lists[i]->owner = names[i].empty()
                          ? owner_or_placeholder(cls, categories_.owner_of(addresses[i]))
                          : cls.name + "(" + names[i] + ")";
    lists[i]->has_owner = true;
  }
}

void MethodTable::add_owners(MethodLists& lists,
                             const std::function<bool(const MethodList&)>& wanted) {
  std::vector<OwnedList*> lacking;
  for (MethodList& list : lists.lists) {
    if (!list.has_owner && wanted(list)) lacking.push_back(&list);
  }
  if (lacking.empty()) return;
  add_owners(*lists.lists[0].cls, lacking);
  mark_namesakes(lists.lists);
}

void MethodTable::add_names(MethodLists& lists, const std::function<bool(const Method&)>& wanted) {
  std::vector<std::pair<MethodList*, method_t*>> lacking;
  std::vector<Memory::Range> names;
  for (MethodList& list : lists.lists) {
    if (std::exchange(list.has_names, true)) continue;
    for (method_t& entry : list.methods) {
      if (entry.is_named()) continue;
      if (!wanted({&list, &entry})) {
        list.has_names = false;
        continue;
      }
      lacking.emplace_back(&list, &entry);
      names.push_back({entry.selector, 64});
    }
  }
  runtime_.memory.prefetch(names);
  for (const auto& [list, entry] : lacking) {
    runtime_.report.step("reading selectors", 0, lacking.size());
    try {
      entry->name = runtime_.memory.string(entry->selector);
    } catch (const Error& error) {
      runtime_.report.warn(list->owner, error);
      list->error = error.what();
      entry->name = placeholders_.emplace_back("<unreadable " + hex(entry->selector) + ">");
    }
  }
}

const MethodLists& MethodTable::named_where(const Class& cls, Side side,
                                            const std::function<bool(const Method&)>& wanted) {
  MethodLists& lists = lists_of(cls, side, Detail::entries);
  if (!runtime_.has_shared_cache()) return lists;
  std::unordered_set<uint64_t> selectors;
  bool by_text = false;
  for (const MethodList& list : lists.lists) {
    const bool cached = list.is_direct();
    by_text |= !cached && !list.is_uniqued && list.kind != OwnerKind::class_;
    for (const method_t& entry : list.methods) {
      if (!cached || entry.is_named() || wanted({&list, &entry})) selectors.insert(entry.selector);
    }
  }
  add_names(lists, [&](const Method& each) {
    return by_text || selectors.contains(each.entry->selector);
  });
  add_owners(lists, [](const MethodList& list) {
    return list.error || std::ranges::any_of(list.methods, &method_t::is_named);
  });
  return lists;
}

std::optional<uint64_t> MethodTable::known_selector(std::string_view name) const {
  const auto found = selectors_.find(name);
  return found != selectors_.end() ? std::optional(found->second) : std::nullopt;
}

// One entry with the name gives its address, and then no other name need be read. The class's own
// list is the likeliest to have it, and its names lie closest together.
void MethodTable::name_matches(MethodLists& lists, std::string_view selector) {
  if (std::ranges::all_of(lists.lists, &MethodList::has_names)) return;
  for (const bool own_only : {true, false}) {
    if (known_selector(selector)) break;
    add_names(lists, [&](const Method& each) {
      return !own_only || each.list->kind == OwnerKind::class_;
    });
    for (const MethodList& list : lists.lists) {
      if (!list.is_direct()) continue;
      const auto entry = std::ranges::find(list.methods, selector, &method_t::name);
      if (entry != list.methods.end() && entry->is_named())
        selectors_.emplace(entry->name, entry->selector);
    }
  }
  const auto address = known_selector(selector);
  add_names(lists, [&](const Method& each) { return each.entry->selector == address; });
}

}  // namespace objcscope

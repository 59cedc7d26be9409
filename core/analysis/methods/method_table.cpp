#include "analysis/methods/method_table.h"

#include <algorithm>
#include <ranges>

#include "analysis/methods/root_initialize.h"
#include "objc4/block_trampolines.h"
#include "objc4/small_method_imp_map.h"

namespace objcscope {
namespace {

constexpr int kMaxBadEntries = 4;  // After these, the list's count or address is what is wrong.
constexpr uint64_t kMaxMethods = uint64_t{1} << 24;

uint64_t list_of(Runtime& runtime, const Category& category, Side side, ListKind kind) {
  if (kind == ListKind::methods) return category.methods(side);
  if (kind == ListKind::protocols) return side == Side::instance ? category.protocols : 0;
  return side == Side::instance ? category.instanceProperties : category.classProperties(runtime);
}

uint64_t key_of(const Class& cls, Side side) {
  return cls.address + (side == Side::class_ ? 1 : 0);
}

std::vector<OwnedList*> without_owners(std::vector<OwnedList>& lists) {
  std::vector<OwnedList*> found;
  for (OwnedList& list : lists) {
    if (!list.has_owner) found.push_back(&list);
  }
  return found;
}

}  // namespace

OwnedList MethodTable::attribute(const Class& cls, uint64_t pointer, uint64_t base) {
  const uint64_t address = runtime_.strip(pointer);
  const auto image = runtime_.images.at(address);
  if (address == base) return {pointer, address, OwnerKind::class_, cls.name, image, true};
  if (!image) return {pointer, address, OwnerKind::runtime, "runtime", image, true};
  const bool now = !runtime_.has_shared_cache() || !runtime_.images.is_system(*image);
  const Category* category = now ? categories_.owner_of(address) : nullptr;
  return {pointer, address, OwnerKind::category, owner_or_placeholder(cls, category), image,
          true,    now};
}

bool MethodTable::owned_lists(const Class& cls, Side side, ListKind kind,
                              std::vector<OwnedList>& lists) {
  const bool complete = locate(cls, side, kind, lists);
  add_owners(cls, without_owners(lists));
  return complete;
}

std::vector<OwnedList> MethodTable::attached_lists(const Class& cls, Side side) {
  std::vector<OwnedList> lists;
  runtime_.report.attempt(cls.name, [&] {
    const objc_class* data = classes_.side(cls, side);
    if (data == nullptr) return;
    std::vector<uint64_t> pointers;
    read_lists(runtime_, *data, ListKind::methods, pointers);
    const uint64_t base = base_list(runtime_, data->ro, ListKind::methods);
    for (const uint64_t pointer : pointers) lists.push_back(attribute(cls, pointer, base));
  });
  add_owners(cls, without_owners(lists));
  return lists;
}

bool MethodTable::locate(const Class& cls, Side side, ListKind kind,
                         std::vector<OwnedList>& lists) {
  std::vector<uint64_t> pointers;
  uint64_t base = 0;
  bool complete = runtime_.report.attempt(cls.name, [&] {
    if (const objc_class* data = classes_.side(cls, side)) {
      base = base_list(runtime_, data->ro, kind);
      read_lists(runtime_, *data, kind, pointers);
    }
  });
  complete &= runtime_.report.attempt(cls.name, [&] {
    const std::vector<const Category*> waiting = categories_.waiting(cls, side);
    if (waiting.empty()) return;
    std::unordered_set<uint64_t> present;
    for (const uint64_t pointer : pointers) present.insert(runtime_.strip(pointer));
    const bool predicted = !runtime_.target.has_process() && classes_.is_realized(cls);
    // Each list goes in at the front, so the category attached last is searched first.
    for (const Category* each : std::views::reverse(waiting)) {
      const uint64_t list = list_of(runtime_, *each, side, kind);
      if (list == 0 || !present.insert(list).second) continue;
      lists.push_back({list, list, OwnerKind::category, each->owner, each->image, predicted});
    }
  });
  for (const uint64_t pointer : pointers) lists.push_back(attribute(cls, pointer, base));
  return complete;
}

void MethodTable::decode(MethodList& list) {
  const auto fail = [&](const Error& error) {
    runtime_.report.warn(list.owner, error);
    list.error = error.what();
  };
  try {
    const method_list_t header = method_list_t::read(runtime_, list.pointer);
    decoded_ += header.count;
    if (decoded_ > kMaxMethods) {
      corrupt(list.address, "list", "takes the methods past " + std::to_string(kMaxMethods));
    }
    list.format = header.format;
    if (auto unsorted = header.before_sorting(runtime_, list.cls->data)) {
      list.methods = *std::move(unsorted);
      return;
    }
    list.has_names = !header.is_direct() || !runtime_.has_shared_cache();
    list.methods.reserve(std::min<uint32_t>(header.count, 4096));
    for (uint32_t i = 0, bad = 0; i < header.count && bad < kMaxBadEntries; ++i) {
      try {
        list.methods.push_back(list.has_names ? header.method(runtime_, i)
                                              : header.method_without_name(runtime_, i));
      } catch (const Error& error) {
        ++bad;
        fail(error);
      }
    }
    if (!runtime_.has_shared_cache() || !list.has_names || list.kind == OwnerKind::class_) return;
    // The runtime uniques an image's selector references before it looks at its categories.
    const bool discovered = header.is_small() && (list.attached || categories_.knows_what_waits());
    list.is_uniqued = header.is_uniqued() || discovered;
    if (!list.is_uniqued) return;
    for (const method_t& entry : list.methods) selectors_.emplace(entry.name, entry.selector);
  } catch (const Error& error) {
    fail(error);
  }
}

void MethodTable::build(const Class& cls, Side side, Detail detail, const ImageTest& only,
                        MethodLists& result) {
  std::vector<OwnedList> owned;
  result.complete = locate(cls, side, ListKind::methods, owned);
  if (only)
    std::erase_if(owned, [&](const auto& list) { return !list.image || !only(*list.image); });
  if (detail != Detail::entries) add_owners(cls, without_owners(owned));
  // Reading a file costs no round trip.
  if (!prefetched_ && runtime_.target.has_process()) {
    std::vector<uint64_t> pointers;
    pointers.reserve(owned.size());
    for (const OwnedList& list : owned) pointers.push_back(list.pointer);
    method_list_t::prefetch(runtime_, pointers,
                            detail == Detail::names || !runtime_.has_shared_cache());
  }
  result.lists.reserve(owned.size());
  for (OwnedList& each : owned) {
    runtime_.report.step("reading method lists", lists_.size(), 0);
    MethodList list{std::move(each), &cls, side};
    decode(list);
    // Lists-of-lists hold empty lists as placeholders.
    if (!list.methods.empty() || list.error) result.lists.push_back(std::move(list));
  }
  mark_namesakes(result.lists);
  if (side == Side::class_ &&
      probe([&] { return awaits_empty_initialize(runtime_, classes_, cls); }) == true) {
    MethodList empty{attribute(cls, 0, 1), &cls, side, MethodFormat::pointers};
    empty.attached = !runtime_.target.has_process() && classes_.is_realized(cls);
    empty.methods = {{0, "initialize", 0, runtime_.libobjc.symbol("objc_noop_imp").value_or(0)}};
    result.lists.insert(std::ranges::find(result.lists, OwnerKind::class_, &MethodList::kind),
                        std::move(empty));
  }
}

MethodLists& MethodTable::lists_of(const Class& cls, Side side, Detail detail) {
  const auto [lists, added] = lists_.try_emplace(key_of(cls, side));
  if (added) build(cls, side, detail, {}, *lists);
  if (!runtime_.has_shared_cache()) return *lists;
  if (detail != Detail::entries) add_owners(*lists, [](const MethodList&) { return true; });
  if (detail == Detail::names) add_names(*lists, [](const Method&) { return true; });
  return *lists;
}

const MethodLists& MethodTable::of(const Class& cls, Side side, Detail detail) {
  return lists_of(cls, side, detail);
}

const MethodLists& MethodTable::once(const Class& cls, Side side, MethodLists& scratch) {
  if (runtime_.has_shared_cache() || lists_.contains(key_of(cls, side))) return of(cls, side);
  scratch.lists.clear();
  build(cls, side, Detail::names, {}, scratch);
  return scratch;
}

const MethodLists& MethodTable::of(const Class& cls, Side side, size_t image) {
  return part_of(cls, side, image, [&](size_t each) { return each == image; });
}

const MethodLists& MethodTable::of_app(const Class& cls, Side side) {
  return part_of(cls, side, SIZE_MAX,
                 [&](size_t each) { return !runtime_.images.is_system(each); });
}

const MethodLists& MethodTable::part_of(const Class& cls, Side side, size_t key,
                                        const ImageTest& only) {
  if (!runtime_.has_shared_cache()) return of(cls, side);
  const auto [entry, added] = lists_by_image_.try_emplace({key_of(cls, side), key});
  if (added) {
    build(cls, side, Detail::names, only, entry->second);
    add_names(entry->second, [](const Method&) { return true; });
  }
  return entry->second;
}

std::string MethodTable::label(const MethodList& list) const {
  if (list.has_namesake_in_image) return list.owner + " at " + hex(list.address);
  if (list.has_namesake && list.image)
    return list.owner + " in " + runtime_.images.name(*list.image);
  return list.owner;
}

void MethodTable::prefetch(std::span<const Class* const> classes, Detail detail) {
  if (!runtime_.target.has_process()) return;
  std::vector<uint64_t> addresses;
  for (const Class* cls : classes) {
    if (cls->data) addresses.push_back(cls->data->isa);
  }
  objc_class::prefetch(runtime_, addresses);

  std::vector<const objc_class*> sides;
  std::vector<Memory::Range> containers;
  for (const Class* cls : classes) {
    for (const Side side : {Side::instance, Side::class_}) {
      const objc_class* data = probe([&] { return classes_.side(*cls, side); }).value_or(nullptr);
      if (data == nullptr) continue;
      sides.push_back(data);
      if (has_several_lists(runtime_, *data, ListKind::methods))
        containers.push_back({list_container(runtime_, *data, ListKind::methods), 8});
    }
  }
  runtime_.memory.prefetch(containers);

  std::vector<uint64_t> pointers;
  for (const objc_class* data : sides) {
    if (pointers.size() > kMaxTableBuckets) break;
    probe([&] { return read_lists(runtime_, *data, ListKind::methods, pointers), true; });
  }
  if (runtime_.has_shared_cache()) {
    // Listing every category would cost more reads than the few that wait.
    return method_list_t::prefetch(runtime_, pointers, detail == Detail::names);
  }
  const std::unordered_set<const Class*> wanted(classes.begin(), classes.end());
  for (const Category* category : categories_.all()) {
    if (!wanted.contains(category->target)) continue;
    for (const Side side : {Side::instance, Side::class_}) {
      if (const uint64_t list = category->methods(side)) pointers.push_back(list);
    }
  }
  method_list_t::prefetch(runtime_, pointers);
  prefetched_ = true;
}

Lookup MethodTable::find(const Class& cls, Side side, std::string_view selector, Detail detail) {
  MethodLists& lists = lists_of(cls, side, detail);
  name_matches(lists, selector);
  Lookup result{.certain = lists.complete};
  for (const MethodList& list : lists.lists) {
    // A forward scan is always right: of two entries in one list, the lower index wins.
    for (const method_t& entry : list.methods) {
      if (entry.name == selector && entry.is_named()) result.found.push_back({&list, &entry});
    }
    if (list.error && result.found.empty()) result.certain = false;
  }
  if (!result.found.empty() && runtime_.has_shared_cache()) {
    add_owners(lists, [&](const MethodList& list) {
      return std::ranges::count(result.found, &list, &Method::list) > 0;
    });
  }
  return result;
}

Lookup MethodTable::lookup(const Chain& chain, std::string_view selector, Detail detail) {
  bool certain = true;
  for (const Level& level : chain.levels) {
    Lookup result = find(*level.cls, level.side, selector, detail);
    certain = result.certain = result.certain && certain;
    if (!result.found.empty()) return result;
  }
  return {.certain = certain && chain.complete};
}

bool MethodTable::knows_small_imps() {
  if (!knows_small_imps_) {
    knows_small_imps_ = !runtime_.target.has_process() ||
                        runtime_.report.attempt("swizzles in relative method lists", [&] {
                          small_imps_ = read_small_method_imp_map(runtime_);
                        });
  }
  return *knows_small_imps_;
}

const std::unordered_map<uint64_t, uint64_t>& MethodTable::replaced_small_methods() {
  knows_small_imps();
  return small_imps_;
}

uint64_t MethodTable::code_behind(uint64_t imp) {
  if (!runtime_.target.has_process() || runtime_.images.at(imp)) return imp;
  const auto [known, added] = code_behind_.try_emplace(imp, imp);
  if (added) {
    runtime_.report.attempt("a method's block", [&] {
      const auto trampoline = BlockTrampoline::at(runtime_, imp);
      if (trampoline && trampoline->invoke != 0) known->second = trampoline->invoke;
    });
  }
  return known->second;
}

uint64_t MethodTable::imp(const Method& method) {
  if (method.list->format == MethodFormat::pointers || !knows_small_imps())
    return method.entry->imp;
  const auto replaced = small_imps_.find(method.entry->address);
  return replaced != small_imps_.end() ? replaced->second : method.entry->imp;
}

}  // namespace objcscope

// The half of ClassTable that finds classes: by image, by name, and through the runtime's tables.
#include <algorithm>

#include "analysis/class_table.h"
#include "analysis/swift_names.h"
#include "objc4/NXMapTable.h"

namespace objcscope {

void ClassTable::add(std::vector<const Class*>& classes, const std::vector<uint64_t>& addresses) {
  objc_class::prefetch(runtime_, addresses);
  for (size_t i = 0; i < addresses.size(); ++i) {
    runtime_.report.step("reading classes", i, addresses.size());
    runtime_.report.attempt("a class", [&] {
      if (const Class& cls = at(addresses[i]); !cls.is_meta()) classes.push_back(&cls);
    });
  }
}

std::vector<const Class*> ClassTable::in_image(size_t image) {
  std::vector<const Class*> classes;
  add(classes, runtime_.section_pointers(image, "objc_classlist"));
  return classes;
}

std::vector<const Class*> ClassTable::in(const ImageFilter& filter) {
  if (!filter.active()) return all();
  std::vector<const Class*> classes;
  for (size_t image = 0; image < runtime_.images.size(); ++image) {
    if (filter(image)) std::ranges::copy(in_image(image), std::back_inserter(classes));
  }
  return classes;
}

// Reaches classes that no image and no name lists: unregistered ones, and Swift's generics.
std::vector<uint64_t> ClassTable::realized_tree(const std::vector<const Class*>& known) {
  std::vector<uint64_t> found;
  std::unordered_set<uint64_t> seen;
  std::vector<uint64_t> pending;
  if (const auto& root = runtime_.find(Root::first_realized_class)) {
    runtime_.report.attempt("the class tree",
                            [&] { pending.push_back(runtime_.pointer(root->address)); });
  } else {
    for (const Class* cls : known) {
      if (cls->data && cls->data->rw && cls->data->superclass == 0) {
        pending.push_back(cls->data->rw->firstSubclass);
      }
    }
  }
  while (!pending.empty() && seen.size() < kMaxTableBuckets) {
    const uint64_t address = pending.back();
    pending.pop_back();
    if (address == 0) continue;
    runtime_.report.step("walking the class tree", seen.size(), classes_.size());
    runtime_.report.attempt("the class tree", [&] {
      if (!seen.insert(address).second) corrupt(address, "class", "is in a cycle of siblings");
      const Class& cls = at(address);
      if (!cls.data || !cls.data->rw) corrupt(address, "class", "is in the tree but not realized");
      pending.push_back(cls.data->rw->nextSiblingClass);
      if (cls.is_meta()) return;
      found.push_back(address);
      pending.push_back(cls.data->rw->firstSubclass);
    });
  }
  return found;
}

const std::vector<const Class*>& ClassTable::all() {
  if (all_) return *all_;
  std::vector<const Class*> classes;
  std::unordered_set<uint64_t> seen;
  const auto add_new = [&](std::vector<uint64_t> addresses) {
    seen.reserve(seen.size() + addresses.size());
    std::erase_if(addresses, [&](uint64_t address) { return !seen.insert(address).second; });
    const size_t known = classes.size();
    add(classes, addresses);
    // A future class is not at the address that its image lists.
    for (size_t i = known; i < classes.size(); ++i) seen.insert(classes[i]->address);
  };
  std::vector<uint64_t> listed;
  for (size_t image = 0; image < runtime_.images.size(); ++image) {
    runtime_.report.poll("reading images", image, runtime_.images.size());
    const auto section = runtime_.section_pointers(image, "objc_classlist");
    listed.insert(listed.end(), section.begin(), section.end());
  }
  add_new(std::move(listed));
  if (runtime_.target.has_process()) {
    std::vector<uint64_t> named;
    runtime_.report.attempt("the table of class names", [&] {
      for (const auto& pair : read_named_classes(runtime_).pairs(runtime_))
        named.push_back(pair.value);
    });
    add_new(std::move(named));
    add_new(realized_tree(classes));
  }
  return all_.emplace(std::move(classes));
}

std::vector<const Class*> ClassTable::named_quickly(const std::string& name) {
  const std::string stored = mangle_swift(name).value_or(name);
  std::vector<const Class*> found;
  const auto consider = [&](uint64_t address) {
    const bool imported = !runtime_.target.has_process() && !runtime_.memory.readable(address);
    const Class* cls =
        imported ? probe([&] { return &at(address); }).value_or(nullptr) : as_class(address);
    if (cls != nullptr && !cls->is_meta() && cls->name == stored &&
        std::ranges::find(found, cls) == found.end()) {
      found.push_back(cls);
    }
  };
  // LLDB lists a Mach-O class, and its metaclass, under the bare name.
  for (const std::string& symbol : {"OBJC_CLASS_$_" + stored, stored}) {
    for (const uint64_t address : runtime_.target.find_symbols(symbol, {})) consider(address);
  }
  if (found.empty() && runtime_.target.has_process()) {
    consider(probe([&] {
               return read_named_classes(runtime_).find_name(runtime_, stored).value_or(0);
             }).value_or(0));
  }
  return found;
}

std::vector<const Class*> ClassTable::named(const std::string& name) {
  std::vector<const Class*> found = named_quickly(name);
  if (!found.empty()) return found;
  for (const Class* cls : all()) {
    if (cls->name == name || demangle_swift(cls->name) == name) found.push_back(cls);
  }
  return found;
}

std::optional<bool> ClassTable::is_found_by_name(const Class& cls) {
  if (!runtime_.target.has_process()) return {};
  const auto winner = probe([&]() -> uint64_t {
    const NXMapTable table = read_named_classes(runtime_);
    if (const auto probed = table.find_name(runtime_, cls.name)) return *probed;
    for (const auto& pair : table.pairs(runtime_)) {
      if (at(pair.value).name == cls.name) return pair.value;
    }
    return 0;  // The shared cache has a table of its own.
  });
  return winner.value_or(0) != 0 ? std::optional(*winner == cls.address) : std::nullopt;
}

}  // namespace objcscope

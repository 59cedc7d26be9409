#include "objc4/runtime.h"

#include <algorithm>

#include "objc4/walk_array.h"

namespace objcscope {

Runtime::Runtime(Target& target, const Options& options)
    : target(target),
      report(options.progress, options.cap_ceiling),
      source(target),
      memory(source),
      images(target, memory),
      libobjc(find_libobjc(target, images)),
      detection(detect(libobjc, images, memory, report, options.runtime)) {
  for (const auto& [name, address] : options.roots) {
    const auto table = root_table();
    const auto row = std::ranges::find(table, std::string_view(name), &RootInfo::name);
    if (row == table.end()) {
      throw Error(ErrorKind::bad_input,
                  "no root is called '" + name + "'; `objc doctor` lists them");
    }
    roots_[row->root] = {address, RootSource::user};
  }
  const ImageHeader* header = libobjc.image ? images.header(*libobjc.image) : nullptr;
  has_shared_cache_ = header != nullptr && header->in_shared_cache;
  if (!has_shared_cache_) return;
  objc_ro_ = {images[*libobjc.image].header + header->objc_ro_offset, header->objc_ro_size};
  const auto run = options.kept != nullptr ? target.run_id() : std::nullopt;
  if (!run) return;
  std::unordered_map<uint64_t, std::string> paths;
  for (size_t i = 0; i < images.size(); ++i) paths[images[i].header] = images[i].path;
  kept = options.kept;
  kept->resume(*run, std::move(paths));
  memory.draw_on(*kept);
}

void Runtime::keep_constant_pages() {
  if (kept == nullptr) return;
  memory.each_page([&](uint64_t number, const uint8_t* bytes) {
    // Mappings begin and end on pages, so one read-only byte makes its whole page so.
    const uint64_t start = number * Memory::kPageSize;
    if (is_in_objc_ro(start) || is_in_objc_ro(start + Memory::kPageSize - 1) ||
        images.is_constant_page(start)) {
      kept->keep_page(number, bytes);
    }
  });
}

bool Runtime::is_cached_selector(uint64_t address) {
  return is_in_objc_ro(address) && probe([&] {
                                     return address >= selector_base() &&
                                            memory.get<uint8_t>(address - 1) == 0;
                                   }) == true;
}

bool Runtime::may_be_code(uint64_t address) {
  const Section* section = images.section_at(address);
  if (section == nullptr) return address >= Memory::kPageSize && memory.readable(address);
  return std::ranges::any_of(std::array{"text", "stubs", "plt"}, [&](const char* part) {
    return section->name.find(part) != std::string::npos;
  });
}

std::string Runtime::text(uint64_t address) {
  std::string text;
  const auto copy = [&] {
    if (text_bytes_ > kMaxTextBytes) corrupt(address, "name", "follows too many long ones");
    text = memory.string(address);
    text_bytes_ += text.size();
  };
  if (address == 0 || report.attempt("a name", copy)) return text;
  return "<unreadable " + hex(address) + ">";
}

std::vector<uint64_t> Runtime::section_pointers(size_t image, std::string_view name) {
  std::vector<uint64_t> pointers;
  const Section* section = images.section(image, name);
  if (section == nullptr) return pointers;
  const std::string what = images.name(image);
  report.attempt(what, [&] {
    if (section->size / 8 > kMaxTableBuckets) corrupt(section->address, "section", "is too large");
    memory.prefetch(section->address, section->size);
    walk_array(*this, {what, section->address, section->size / 8, 8}, [&](uint64_t at, uint64_t) {
      // The runtime nulls the slots of entries that it ignores.
      if (const uint64_t entry = pointer(at)) pointers.push_back(entry);
    });
  });
  return pointers;
}

std::optional<uint64_t> Runtime::nsobject() {
  if (nsobject_) return *nsobject_;
  std::optional<uint64_t>& found = nsobject_.emplace(libobjc.symbol("OBJC_CLASS_$_NSObject"));
  if (found || !libobjc.image) return found;
  // LLDB lists a Mach-O class, and its metaclass, under the bare name. Only one has no superclass.
  for (const uint64_t address : target.find_symbols("NSObject", libobjc.image)) {
    if (probe([&] { return pointer(address + 8) == 0 && pointer(address) != 0; }) == true)
      found = address;
  }
  return found;
}

const std::optional<RootAddress>& Runtime::find(Root root) {
  const auto known = roots_.find(root);
  if (known != roots_.end()) return known->second;
  const auto found = locate(*this, root);
  if (found) check_variable(found->address);
  return roots_[root] = found;
}

bool Runtime::is_named(Root root) {
  if (!roots_.contains(root)) {
    const auto [named, added] = named_.try_emplace(root);
    if (added) named->second = locate_by_symbol(*this, root).has_value();
    return named->second;
  }
  return roots_[root] && roots_[root]->source != RootSource::search;
}

uint64_t Runtime::require(Root root) {
  if (const auto& found = find(root)) return found->address;
  const std::string name(info(root).name);
  throw Error(ErrorKind::missing_symbol, "unavailable, because libobjc has no symbol for " + name +
                                             "; load the device's symbols, or pass --root " + name +
                                             "=ADDRESS");
}

bool Runtime::is_held(Root lock) {
  const auto& found = find(lock);
  return found && probe([&] { return memory.u32(found->address); }).value_or(0) != 0;
}

void Runtime::check_lock(Root lock) {
  if (!is_held(lock)) return;
  const auto& found = find(lock);
  report.warn(ErrorKind::caution,
              std::string(info(lock).name) + " at " + hex(found->address) +
                  " is held, so the runtime may be halfway through a change; step on and ask again",
              found->address);
}

std::string Runtime::advice_on_gaps() const {
  if (!source.lacks_some()) return "";
  return "; this core leaves out pages that the process never wrote, and no file has them, so save "
         "it again with `process save-core --style full`";
}

void Runtime::check_variable(uint64_t address) {
  if (!target.was_never_written(address)) return;
  const Section* section = images.section_at(address);
  if (section == nullptr || !holds_variables(*section)) return;
  report.warn(
      ErrorKind::read_failed,
      "the variable at " + hex(address) + " may be shown as it was at launch" + kCompressedAdvice,
      address);
}

void Runtime::check_process() {
  if (report.damage_count() > 0 && source.lacks_some())
    report.warn(ErrorKind::caution, "some reads failed" + advice_on_gaps());
  if (!libobjc.image) return;
  const uint64_t header = images[*libobjc.image].header;
  // Detection left the header in the cache, so only the second read reaches the process.
  if (!memory.readable(header) || memory.still_readable(header)) return;
  report.warn(ErrorKind::read_failed,
              "the process stopped answering at " + hex(header) +
                  " during this command, so the answer may be incomplete; it may have exited",
              header);
}

uint64_t Runtime::selector_base() {
  if (selector_base_ != 0) return selector_base_;
  uint64_t base = 0;
  if (!layout.selector_base) {
    if (const auto reference = libobjc.symbol("MagicSelRef")) base = pointer(*reference);
  } else if (const Section* opt =
                 libobjc.image ? images.section(*libobjc.image, "objc_opt_ro") : nullptr) {
    base = opt->address + memory.u64(opt->address + 40);
  }
  if (base == 0) {
    throw Error(ErrorKind::missing_symbol,
                "unavailable, because libobjc does not say where the shared selectors begin");
  }
  if (memory.string(base) != "\xF0\x9F\xA4\xAF") corrupt(base, "selector base", "lacks its marker");
  return selector_base_ = base;
}

std::optional<bool> Runtime::in_shared_cache(uint64_t address) {
  if (!shared_cache_) {
    shared_cache_.emplace();
    if (const auto& start = find(Root::shared_cache_range)) {
      report.attempt("the shared cache's range", [&] {
        const uint64_t first = memory.u64(start->address);
        const uint64_t end = memory.u64(shared_cache_end_field(*this, start->address));
        if (end < first) corrupt(start->address, "range", "ends before it starts");
        *shared_cache_ = {first, end - first};
      });
    }
  }
  const auto& range = *shared_cache_;
  return range ? std::optional(address - range->address < range->size) : std::nullopt;
}

bool Runtime::ignores_preattached_categories() {
  if (!ignores_preattached_) {
    const auto option = libobjc.symbol("DisablePreattachedCategories");
    ignores_preattached_ =
        option && probe([&] { return memory.get<uint8_t>(*option); }).value_or(0) != 0;
  }
  return *ignores_preattached_;
}

}  // namespace objcscope

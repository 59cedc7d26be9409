#include "analysis/methods/swizzles.h"

#include <algorithm>

namespace objcscope {
namespace {

constexpr uint64_t kMaxCachedBytes = uint64_t{16} << 20;

bool is_own_name(const Method& method, std::string_view symbol) {
  const auto name = MethodName::parse(symbol);
  return name && name->side == method.list->side && name->owner == method.list->owner &&
         name->selector == method.entry->name;
}

}  // namespace

Memory* Swizzles::file_of(size_t image) {
  // An audit passes over each file about once, and keeping them all would double its memory.
  if (cached_bytes_ > kMaxCachedBytes) {
    for (const auto& [each, file] : files_) {
      if (file) runtime_.images.close_on_disk(each);
    }
    files_.clear();
    cached_bytes_ = 0;
  }
  const auto [entry, added] = files_.try_emplace(image);
  if (added) {
    runtime_.report.attempt(runtime_.images.name(image), [&] {
      if (ByteSource* file = runtime_.images.on_disk(image))
        entry->second = std::make_unique<Memory>(*file);
    });
  }
  return entry->second.get();
}

// One IMP for each of list.methods, or 0. The runtime has sorted the list in memory, so entries
// are paired by name; the sort is stable, so entries with one name pair up in order.
std::vector<uint64_t> Swizzles::originals_on_disk(const MethodList& list) {
  std::vector<uint64_t> originals(list.methods.size());
  Memory* file = list.image && !list.error ? file_of(*list.image) : nullptr;
  if (file == nullptr) return originals;
  const uint64_t cached_before = file->statistics().bytes;
  if (file->u32(list.address + 4) != list.methods.size()) return originals;
  const uint64_t entsize = file->u32(list.address) & 0xfffc;

  using Entry = std::pair<std::string_view, size_t>;
  std::vector<Entry> on_disk(originals.size());
  std::vector<Entry> in_memory(originals.size());
  for (size_t i = 0; i < originals.size(); ++i) {
    on_disk[i] = {file->string(file->u64(list.address + 8 + i * entsize)), i};
    in_memory[i] = {list.methods[i].name, i};
  }
  cached_bytes_ += file->statistics().bytes - cached_before;
  if (on_disk != in_memory) {
    std::ranges::sort(on_disk);
    std::ranges::sort(in_memory);
  }
  for (size_t i = 0; i < originals.size(); ++i) {
    if (on_disk[i].first != in_memory[i].first) continue;
    originals[in_memory[i].second] = file->u64(list.address + 8 + on_disk[i].second * entsize + 16);
  }
  return originals;
}

std::optional<uint64_t> Swizzles::original(const Method& method) {
  const MethodList& list = *method.list;
  // Nothing can change a list that is read-only, or that the runtime has not yet taken in.
  const bool untouched = !list.attached || !list.cls->data || !list.cls->data->is_realized();
  if (untouched || list.format != MethodFormat::pointers) return method.entry->imp;
  if (last_list_ != list.address || last_originals_.size() != list.methods.size()) {
    last_list_ = list.address;
    last_originals_ = probe([&] {
                        return originals_on_disk(list);
                      }).value_or(std::vector<uint64_t>(list.methods.size()));
  }
  const uint64_t imp = last_originals_[static_cast<size_t>(method.entry - list.methods.data())];
  return imp != 0 ? std::optional(imp) : std::nullopt;
}

std::optional<bool> Swizzles::judge_by_symbols(const Method& method) {
  const MethodList& list = *method.list;
  const uint64_t imp = method.entry->imp;
  if (!list.image) return {};
  if (runtime_.images.at(imp) != list.image) return true;
  // The IMP's own name proves nothing: the linker folds identical functions into one.
  const auto own = runtime_.target.find_symbols(
      method_name(list.side, list.owner, method.entry->name), list.image);
  const bool is_own = std::ranges::find(own, imp) != own.end();
  if (own.empty() || (is_own && list.has_namesake_in_image)) return {};
  return !is_own;
}

std::optional<bool> Swizzles::is_replaced(const Method& method, const std::string* symbol) {
  if (method.list->format != MethodFormat::pointers) {
    if (!methods_.knows_small_imps()) return {};
    return methods_.imp(method) != method.entry->imp;
  }
  if (!runtime_.target.has_process()) return false;
  // Another image, or a namesake in this one, may have a function of the same name.
  if (symbol != nullptr && is_own_name(method, *symbol) && !method.list->has_namesake_in_image &&
      runtime_.images.at(method.entry->imp) == method.list->image) {
    return false;
  }
  if (const auto imp = original(method)) return *imp != method.entry->imp;
  return judge_by_symbols(method);
}

std::optional<Method> Swizzles::donor(const Method& method) {
  const uint64_t imp = methods_.imp(method);
  const auto image = runtime_.images.at(imp);
  if (!image) return {};
  for (const Level& level : classes_.chain(*method.list->cls, method.list->side).levels) {
    if (const auto found = compiled_with(imp, level, *image)) return found;
  }
  return {};
}

std::optional<Method> Swizzles::compiled_with(uint64_t imp, const Level& level, size_t image) {
  for (const MethodList& list : methods_.of(*level.cls, level.side, image).lists) {
    if (list.image != image) continue;
    for (const method_t& entry : list.methods) {
      if (original({&list, &entry}) == imp) return {{&list, &entry}};
    }
  }
  return {};
}

}  // namespace objcscope

#include "analysis/crash/provenance.h"

#include <algorithm>

namespace objcscope {
namespace {

// "NSString" in "__strong NSString *const" or "NSString<NSCopying> *".
std::string_view class_in_type(std::string_view type) {
  type = type.substr(0, type.find_first_of("*<"));
  type = type.substr(0, type.find_last_not_of(' ') + 1);
  return type.substr(type.find_last_of(' ') + 1);
}

class StorageSearch {
 public:
  StorageSearch(Inspector& inspector, const Receiver& value)
      : inspector_(inspector), value_(value) {}

  void in_frame(const TopFrames& top, const OwnFrame& frame) {
    frame_ = &frame;
    const std::vector<Variable>& variables = inspector_.stacks.variables(top.id(frame.frame));
    for (const Variable& variable : variables) {
      if (variable.kind != ScalarKind::pointer || !variable.value) continue;
      if (*variable.value == value_.value)
        add({.kind = StorageKind::variable, .name = variable.name}, variable.summary);
      visit(*variable.value, variable.name, 0);
    }
    // With optimisation or no debug info, the objects at hand have no names.
    for (const uint64_t word : top.saved_registers(frame.frame)) visit(word, {}, 0);
    if (variables.empty()) {
      for (const uint64_t word : top.words(frame.frame, frame.frame)) visit(word, {}, 0);
    }
    for (; !pending_.empty(); pending_.pop_front()) in_object(pending_.front());
  }

  void in_globals(size_t image) {
    constexpr uint64_t kMostBytes = 1 << 20;
    frame_ = nullptr;
    for (const char* name : {"data", "bss", "common"}) {
      const Section* section = inspector_.images.section(image, name);
      if (section == nullptr) continue;
      const uint64_t start = (section->address + 7) & ~uint64_t{7};
      const uint64_t size = std::min(section->size, kMostBytes);
      inspector_.memory.prefetch(start, size);
      for (uint64_t at = start; at - start + 8 <= size && found.size() < kMostFound; at += 8) {
        if (!inspector_.memory.readable(at) || inspector_.memory.u64(at) != value_.value) continue;
        if (const auto symbol = inspector_.symbol_name(at))
          add({.kind = StorageKind::global, .name = *symbol}, {});
      }
    }
  }

  std::vector<Storage> found;

 private:
  static constexpr size_t kMostFound = 64;
  static constexpr size_t kMostObjects = 200;
  static constexpr int kDeepest = 2;

  struct Pending {
    Receiver object;
    std::optional<std::string> path;
    int depth;
  };

  void visit(uint64_t word, std::optional<std::string> path, int depth) {
    if (word == value_.value || seen_.size() >= kMostObjects || seen_.contains(word)) return;
    Receiver object = identify(inspector_, word);
    if (object.kind != ReceiverKind::instance || inspector_.space.area(word) == Area::stack) return;
    seen_.insert(word);
    pending_.push_back({std::move(object), std::move(path), depth});
  }

  // Only the app's own classes are searched: the system's ivars mean nothing in its source.
  void in_object(const Pending& holder) {
    for (const Level& level : inspector_.classes.chain(*holder.object.cls, Side::instance).levels) {
      if (!level.cls->image || inspector_.images.is_system(*level.cls->image)) continue;
      for (const Ivar& ivar : own_ivars(inspector_, *level.cls)) {
        inspector_.report.step("reading ivars", 0, 0);
        const uint64_t address = inspector_.strip(holder.object.value) + ivar.offset;
        const auto word = probe([&] { return inspector_.memory.u64(address); });
        if (ivar.size != 8 || !word) continue;
        if (*word == value_.value) {
          add({.kind = StorageKind::ivar,
               .name = level.cls->name + "." + ivar.name,
               .property = property_stored_in(inspector_, *level.cls, ivar),
               .ownership = ivar.ownership,
               .object = describe(inspector_, holder.object.value, Expect::object),
               .path = holder.path},
              ivar.c_type);
        } else if (holder.depth < kDeepest && (ivar.type.empty() || ivar.type[0] == '@')) {
          visit(*word, holder.path ? std::optional(*holder.path + "->" + ivar.name) : std::nullopt,
                holder.depth + 1);
        }
      }
    }
  }

  void add(Storage storage, const std::string& declared) {
    if (found.size() >= kMostFound) return;
    if (!declared.empty()) storage.declared = declared;
    storage.mismatch = is_not_a(class_in_type(declared));
    if (frame_ != nullptr) {
      storage.frame = frame_->frame;
      storage.function = frame_->function;
    }
    found.push_back(std::move(storage));
  }

  bool is_not_a(std::string_view declared) {
    if (declared.empty() || !value_.is_object() || value_.kind == ReceiverKind::zombie)
      return false;
    const Chain chain = inspector_.classes.chain(*value_.cls, value_.side);
    const auto fits = [&](const Level& each) {
      return each.side == Side::instance && each.cls->name == declared;
    };
    return chain.complete && std::ranges::none_of(chain.levels, fits) &&
           !inspector_.classes.named_quickly(std::string(declared)).empty();
  }

  Inspector& inspector_;
  const Receiver& value_;
  const OwnFrame* frame_ = nullptr;
  std::deque<Pending> pending_;
  std::unordered_set<uint64_t> seen_;
};

}  // namespace

std::vector<Storage> storage_of(Inspector& inspector, const TopFrames& top,
                                const std::vector<OwnFrame>& frames, const Receiver& value) {
  constexpr size_t kMostShown = 6;
  StorageSearch search(inspector, value);
  inspector.report.attempt("where the object came from", [&] {
    for (const OwnFrame& frame : frames) search.in_frame(top, frame);
    const Frame* first = frames.empty() ? nullptr : inspector.stacks.at(top.id(frames[0].frame));
    const auto image =
        first != nullptr ? inspector.images.at(inspector.strip(first->pc)) : std::nullopt;
    if (image) search.in_globals(*image);
  });
  // A local is usually a copy of what an ivar or a global holds.
  std::ranges::stable_sort(search.found, {}, [](const Storage& each) {
    return std::pair(!each.mismatch, each.kind == StorageKind::variable);
  });
  search.found.resize(std::min(search.found.size(), kMostShown));
  return search.found;
}

}  // namespace objcscope

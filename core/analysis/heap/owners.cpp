#include "analysis/heap/owners.h"

#include <algorithm>
#include <numeric>

#include "analysis/heap/source_names.h"

namespace objcscope {
namespace {

constexpr size_t kMostOwners = 20;
constexpr size_t kLongestTrail = 8;
constexpr uint64_t kSmallestPart = 500;
constexpr uint64_t kSmallestForeignBuffer = uint64_t{256} << 10;

// Allocations that are held alike.
struct Holdings {
  uint32_t label = kNone;  // The reference that holds them, if the source has a name for it.
  uint64_t bytes = 0;
  uint32_t largest = kNone;
  std::vector<uint32_t> nodes;
};

std::string with_commas(size_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

class OwnerFinder {
 public:
  OwnerFinder(HeapGraph& heap, const Retention& retention)
      : heap_(heap), retention_(retention), labels_(heap.heap.shapes.labels) {}

  std::vector<MemoryOwner> run() {
    choose_roots();
    for (auto& [key, top] : largest_tops()) {
      MemoryOwner owner{std::get<0>(key)};
      owner.steps = {origin(owner.kind, top)};
      owner.retained_bytes = top.bytes;
      // Only these have not yet said what they hold.
      const bool is_root = owner.kind <= MemoryOwnerKind::thread;
      std::vector<Holdings> parts = is_root ? by_shape(top.nodes) : below(top);
      follow(std::move(owner), std::move(top), std::move(parts));
    }
    return in_order();
  }

 private:
  using Key = std::tuple<MemoryOwnerKind, uint64_t, uint64_t>;

  void add(Holdings& holdings, uint32_t node) const {
    const uint64_t bytes = retention_.bytes(node);
    holdings.bytes += bytes;
    if (holdings.largest == kNone || bytes > retention_.bytes(holdings.largest))
      holdings.largest = node;
    holdings.nodes.push_back(node);
  }

  void choose_roots() {
    ImageSet& images = heap_.inspector.images;
    const auto rank = [&](const HeapRoot& root) {
      return std::tuple(root.is_doubtful, root.kind,
                        root.kind == RootKind::global && images.is_system(*images.at(root.at)));
    };
    root_of_.assign(heap_.graph.nodes(), kNone);
    for (uint32_t i = 0; i < heap_.roots.size(); ++i) {
      uint32_t& best = root_of_[heap_.roots[i].node];
      if (best == kNone || rank(heap_.roots[i]) < rank(heap_.roots[best])) best = i;
    }
    variables_ = variables_of(heap_.inspector, heap_.roots);
    // The system has too many globals to look up, so only those that may be listed are.
    uint64_t heap_bytes = 0;
    for (uint32_t node = 0; node < heap_.heap.size(); ++node) heap_bytes += heap_.heap[node].size;
    for (uint32_t i = 0; i < heap_.roots.size(); ++i) {
      const HeapRoot& root = heap_.roots[i];
      if (root.kind != RootKind::global || root_of_[root.node] != i ||
          retention_.bytes(root.node) <= heap_bytes / kSmallestPart) {
        continue;
      }
      if (const auto symbol = heap_.inspector.target.symbol_at(root.at))
        variables_[i] = symbol->address;
    }
  }

  bool has_name(uint32_t label) const {
    if (label == kNone) return false;
    const Via via = labels_[label].via;
    return (via == Via::ivar || via == Via::association || via == Via::capture) &&
           labels_[label].holder->collection == nullptr;
  }

  // The nearest reference above it that has a name, by any one way.
  uint32_t named_above(uint32_t node) const {
    for (size_t i = 0; i < kLongestTrail && node != kNone; ++i) {
      const auto [label, holder] = retention_.some_holder(node);
      if (has_name(label)) return label;
      node = holder;
    }
    return kNone;
  }

  bool is_in_loose_cycle(uint32_t node) const {
    return retention_.keeper(node) == Retention::Keeper::nothing && retention_.is_pointed_at(node);
  }

  Key key_of(uint32_t node, Retention::Keeper keeper) const {
    using enum MemoryOwnerKind;
    const uint32_t shape = heap_.heap.shape(node).id;
    const HeapRoot* root = root_of_[node] != kNone ? &heap_.roots[root_of_[node]] : nullptr;
    if (keeper == Retention::Keeper::root) {
      if (root->kind == RootKind::pool) return {pool, root->key, 0};
      return {root->kind == RootKind::global ? global : association, variables_[root_of_[node]],
              root->key};
    }
    if (keeper == Retention::Keeper::cycle) return {cycle, shape, named_above(node)};
    const bool on_thread = root != nullptr && root->kind >= RootKind::stack;
    if (on_thread && (keeper == Retention::Keeper::count || !retention_.has_holder(node)))
      return {thread, shape, root->thread};
    if (retention_.has_holder(node)) return {shared, shape, named_above(node)};
    return {unknown, shape, is_in_loose_cycle(node)};
  }

  // Every process has the small buffers of the C library and the runtime, which the app cannot
  // help.
  bool is_noise(const Holdings& top) const {
    if (top.bytes >= kSmallestForeignBuffer || heap_.heap.shape(top.largest).is_counted())
      return false;
    const uint32_t index = root_of_[top.largest];
    ImageSet& images = heap_.inspector.images;
    if (index == kNone || heap_.roots[index].kind != RootKind::global) return true;
    const uint64_t at = heap_.roots[index].at;
    if (images.is_system(*images.at(at))) return true;
    // A class in the app's data points at its method cache and its class_rw_t.
    return std::ranges::any_of(
        std::array{objc_class::kCacheOffset, objc_class::kBitsOffset},
        [&](uint64_t offset) { return heap_.inspector.classes.as_class(at - offset) != nullptr; });
  }

  std::vector<std::pair<Key, Holdings>> largest_tops() const {
    std::map<Key, Holdings> tops;
    for (uint32_t node = 0; node < heap_.graph.nodes(); ++node) {
      heap_.inspector.report.step("finding what holds the memory", node, heap_.graph.nodes());
      const Retention::Keeper keeper = retention_.keeper(node);
      if (keeper != Retention::Keeper::one) add(tops[key_of(node, keeper)], node);
    }
    std::erase_if(tops, [&](const auto& each) { return is_noise(each.second); });
    std::vector<std::pair<Key, Holdings>> sorted(std::make_move_iterator(tops.begin()),
                                                 std::make_move_iterator(tops.end()));
    std::ranges::stable_sort(sorted, {}, [](const auto& each) { return ~each.second.bytes; });
    sorted.resize(std::min(sorted.size(), kMostOwners));
    return sorted;
  }

  std::string noun(const Shape& shape, size_t count) const {
    const std::string number = count > 1 ? with_commas(count) + " " : "";
    const std::string plural = count > 1 ? "s" : "";
    if (shape.form == Shape::Form::memory) return number + "malloc block" + plural;
    if (shape.form != Shape::Form::block && shape.form != Shape::Form::context)
      return number + shape.name;
    const auto line = line_of(heap_.inspector, shape);
    return number + (shape.form == Shape::Form::block ? "block" : "closure") + plural +
           (line ? " at " + *line : "");
  }

  std::string noun(const Holdings& holdings) const {
    return noun(heap_.heap.shape(holdings.largest), holdings.nodes.size());
  }

  std::string reference(uint32_t id) const {
    const Label& label = labels_[id];
    const std::string holder = noun(*label.holder, 1);
    if (label.via == Via::ivar) return holder + "." + label.name;
    if (label.via == Via::capture) return "a capture of the " + holder;
    return "the association " + key_text(describe(heap_.inspector, label.key)) + " of " + holder;
  }

  std::string origin(MemoryOwnerKind kind, const Holdings& top) const {
    if (kind <= MemoryOwnerKind::thread) {
      const HeapRoot& root = heap_.roots[root_of_[top.largest]];
      if (kind != MemoryOwnerKind::global) {
        const bool are_many = kind == MemoryOwnerKind::thread && top.nodes.size() > 1;
        return heap_.describe(root).description + (are_many ? ", and others like it" : "");
      }
      const auto name = name_global(heap_.inspector, root.at, heap_.heap.shape(root.node));
      if (!name) return heap_.describe(root).description;
      ImageSet& images = heap_.inspector.images;
      const auto image = images.at(root.at);
      const std::string in_system =
          images.is_system(*image) ? " in " + images.name(image).value_or("") : "";
      return (name->is_methods() ? *name->function : name->text()) + in_system;
    }
    const uint32_t label = named_above(top.largest);
    if (kind == MemoryOwnerKind::cycle)
      return noun(top) + " in a retain cycle" +
             (label != kNone ? ", below " + reference(label) : "");
    if (kind == MemoryOwnerKind::unknown) {
      return noun(top) + (is_in_loose_cycle(top.largest)
                              ? ", in a cycle of conservative references"
                              : ", with no holder found in a global or on a stack");
    }
    return noun(top) + " with several holders" +
           (label != kNone ? ", such as " + reference(label) : "");
  }

  using Parts = std::map<std::pair<uint32_t, uint32_t>, Holdings>;

  static std::vector<Holdings> largest_first(Parts parts) {
    std::vector<Holdings> sorted;
    for (auto& [key, part] : parts) sorted.emplace_back(std::move(part)).label = key.first;
    std::ranges::stable_sort(sorted, {}, [](const Holdings& each) { return ~each.bytes; });
    return sorted;
  }

  std::vector<Holdings> by_shape(std::span<const uint32_t> nodes) const {
    Parts parts;
    for (const uint32_t node : nodes) add(parts[{kNone, heap_.heap.shape(node).id}], node);
    return largest_first(std::move(parts));
  }

  std::vector<Holdings> below(const Holdings& above) const {
    Parts parts;
    for (const uint32_t node : above.nodes) {
      retention_.for_each_kept(node, [&](uint32_t kept) {
        heap_.inspector.report.step("finding what holds the memory", 0, 0);
        const uint32_t label = retention_.sole_label(kept);
        add(parts[has_name(label) ? std::pair(label, 0U)
                                  : std::pair(kNone, heap_.heap.shape(kept).id)],
            kept);
      });
    }
    return largest_first(std::move(parts));
  }

  void add_step(MemoryOwner& owner, const Holdings& from, const Holdings& to) const {
    const Shape& shape = heap_.heap.shape(to.largest);
    if (to.label != kNone) {
      // "Loader._cache" says what "Loader" did.
      if (owner.steps.size() > 1 && owner.steps.back() == noun(*labels_[to.label].holder, 1) &&
          from.nodes.size() == 1) {
        owner.steps.pop_back();
      }
      owner.steps.push_back(reference(to.label));
    } else if (!shape.is_storage() && shape.collection == nullptr && !shape.swift_storage) {
      owner.steps.push_back(noun(to));
    }
  }

  // Goes down for as long as nearly all of it lies one way. Where it parts, each ivar that has a
  // tenth is an owner too.
  void follow(MemoryOwner owner, Holdings at, std::vector<Holdings> parts) {
    const uint64_t whole = owner.retained_bytes;
    std::vector<uint32_t> taken;
    const auto is_new = [&](const Holdings& each) {
      return each.label == kNone || std::ranges::find(taken, each.label) == taken.end();
    };
    while (taken.size() < kLongestTrail && !parts.empty() && parts[0].bytes >= whole - whole / 4 &&
           is_new(parts[0])) {
      add_step(owner, at, parts[0]);
      taken.push_back(parts[0].label);
      at = std::move(parts[0]);
      parts = below(at);
    }
    owner.address = heap_.heap[at.largest].address;
    const size_t index = owners_.size();
    owners_.push_back(owner);
    for (Holdings& part : parts) {
      if (owner.part_of || part.bytes <= whole / 10) break;
      if (part.label == kNone || !is_new(part)) continue;
      MemoryOwner inner = owner;
      inner.part_of = index;
      inner.retained_bytes = part.bytes;
      add_step(inner, at, part);
      std::vector<Holdings> further = below(part);
      follow(std::move(inner), std::move(part), std::move(further));
    }
  }

  std::vector<MemoryOwner> in_order() {
    std::vector<size_t> order(owners_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return ~owners_[i].retained_bytes; });
    std::vector<MemoryOwner> sorted;
    for (const size_t index : order) {
      MemoryOwner& owner = sorted.emplace_back(std::move(owners_[index]));
      if (owner.part_of) owner.part_of = std::ranges::find(order, *owner.part_of) - order.begin();
      for (const std::string& step : owner.steps)
        owner.description += (owner.description.empty() ? "" : " → ") + step;
    }
    return sorted;
  }

  HeapGraph& heap_;
  const Retention& retention_;
  const std::deque<Label>& labels_;
  std::vector<uint32_t> root_of_;
  std::vector<uint64_t> variables_;
  std::vector<MemoryOwner> owners_;
};

}  // namespace

std::vector<MemoryOwner> largest_owners(HeapGraph& heap, const Retention& retention) {
  return OwnerFinder(heap, retention).run();
}

}  // namespace objcscope

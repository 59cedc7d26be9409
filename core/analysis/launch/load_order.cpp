#include "analysis/launch/load_order.h"

#include <algorithm>
#include <ranges>

namespace objcscope {
namespace {

class Scheduler {
 public:
  explicit Scheduler(Inspector& inspector) : inspector_(inspector) {}

  void take_turn(const ImagePlace& place) {
    order.images.push_back({place});
    const auto classes = inspector_.section_pointers(place.image, "objc_nlclslist");
    objc_class::prefetch(inspector_, classes);
    for (const uint64_t address : classes) {
      inspector_.report.attempt("a class with +load",
                                [&] { schedule(inspector_.classes.at(address)); });
    }
    for (const uint64_t address : inspector_.section_pointers(place.image, "objc_nlcatlist")) {
      inspector_.report.attempt("a category with +load", [&] { schedule_category(address); });
    }
  }

  LoadOrder order;

 private:
  // Superclasses go first. Only a class's own list counts: +load is not inherited, and a category
  // does not displace it.
  void schedule(const Class& cls) {
    inspector_.report.step("reading +load methods", order.entries.size(), 0);
    if (inspector_.classes.is_dropped(cls)) {
      const class_ro_t& meta = inspector_.classes.side(cls, Side::class_)->ro;
      return skip(cls.name, base_list(inspector_, meta, ListKind::methods));
    }
    if (cls.data)
      order.images.back().scheduled = cls.data->has_reached(inspector_, class_rw_t::RW_LOADED);
    const size_t turn = order.images.size() - 1;
    const auto levels = inspector_.classes.chain(cls, Side::instance).levels;
    const Class* superclass = nullptr;
    for (const auto& level : std::views::reverse(levels)) {
      const Class& each = *level.cls;
      if (!each.data) continue;
      const auto [visit, first] = loads_in_turn_.try_emplace(&each);
      const class_ro_t& meta = inspector_.classes.side(each, Side::class_)->ro;
      const auto imp =
          first ? load_method(inspector_, base_list(inspector_, meta, ListKind::methods), &each)
                : std::nullopt;
      if (imp) {
        visit->second = turn;
        order.entries.push_back({each.address, false, each.name, *imp, turn,
                                 &each != &cls ? &cls : nullptr, superclass});
      }
      if (visit->second == turn) superclass = &each;
    }
  }

  void skip(const std::string& owner, uint64_t methods) {
    if (load_method(inspector_, methods, nullptr))
      order.skipped.push_back({owner, order.images.back().image});
  }

  void schedule_category(uint64_t address) {
    const Category* category = inspector_.categories.at(address);
    if (category == nullptr) {
      const Category ignored = inspector_.categories.describe(address);
      return skip(ignored.owner, ignored.classMethods);
    }
    inspector_.report.step("reading +load methods", order.entries.size(), 0);
    const auto& target = category->target->data;
    // Scheduling a category's +load realizes its class.
    if (target && !target->is_realized()) order.images.back().scheduled = false;
    if (const auto imp = load_method(inspector_, category->classMethods, category->target)) {
      order.entries.push_back(
          {category->address, true, category->owner, *imp, order.images.size() - 1});
    }
  }

  Inspector& inspector_;
  std::unordered_map<const Class*, std::optional<size_t>> loads_in_turn_;
};

}  // namespace

std::optional<uint64_t> load_method(Inspector& inspector, uint64_t list, const Class* cls) {
  const auto found = method_list_t::find(inspector, list, cls != nullptr ? cls->data : std::nullopt,
                                         [](const method_t& each) { return each.name == "load"; });
  return found ? std::optional(found->imp) : std::nullopt;
}

LoadOrder load_order(Inspector& inspector, bool with_system) {
  Scheduler scheduler(inspector);
  for (const ImagePlace& place :
       initialization_order(inspector.images, inspector.memory, with_system)) {
    inspector.report.poll("reading images", scheduler.order.images.size(), inspector.images.size());
    scheduler.take_turn(place);
  }
  return std::move(scheduler.order);
}

}  // namespace objcscope

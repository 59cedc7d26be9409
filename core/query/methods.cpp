#include "query/methods.h"

#include "analysis/classes/subclasses.h"
#include "analysis/inspector/app_scope.h"
#include "analysis/records/read_records.h"
#include "analysis/sends/evaluate.h"

namespace objcscope {
namespace {

struct MethodsQuery {
  std::optional<Side> side;
  std::optional<std::string> selector;
  bool inherited;
  ListConsumer consumer;
  bool raw = false;
};

class Lister {
 public:
  Lister(Inspector& inspector, const MethodsQuery& query, const ImageFilter& filter,
         MethodsResult& result)
      : inspector_(inspector),
        query_(query),
        filter_(filter),
        out_(result.lists),
        loose_(result.loose_match),
        is_one_pass_(!query.inherited && !query.selector && !query.raw) {}

  void list(const Class& cls) {
    for (const Side side : {Side::instance, Side::class_}) {
      if (query_.side.value_or(side) != side) continue;
      if (!query_.inherited) {
        search({{Level{&cls, side}}});
        continue;
      }
      Chain chain = inspector_.classes.chain(cls, side);
      // The class side ends at the root's instance methods, which may have been listed already.
      if (!query_.side && chain.levels.back().side != side) chain.levels.pop_back();
      search(chain.levels);
    }
  }

  /// Whether any selector matched, shown or not.
  bool matched = false;

 private:
  // Lists everything that one lookup would pass through, in its order.
  void search(std::span<const Level> levels) {
    winners_.clear();
    // Clearing costs as much as the table was ever large.
    if (by_selector_.bucket_count() > 64) by_selector_ = decltype(by_selector_)();
    by_selector_.clear();
    const size_t before = out_.size();
    for (const Level& level : levels) {
      size_t index = 0;
      const MethodLists& lists = is_one_pass_
                                     ? inspector_.methods.once(*level.cls, level.side, scratch_)
                                     : inspector_.methods.of(*level.cls, level.side);
      for (const MethodList& list : lists.lists) add(list, index++);
    }
    const auto added = std::span(out_).subspan(before);
    if (!query_.consumer || added.empty() || !query_.consumer(before, added)) return;
    for (MethodListInfo& list : added) spare_.emplace_back(std::move(list.methods)).clear();
    out_.resize(before);
  }

  struct Winner {
    std::string_view selector;
    const MethodList* list;
    std::optional<std::string> origin;
    size_t shown_list;  // Where it stands in the output, or SIZE_MAX.
    size_t shown_method;
  };

  void add(const MethodList& list, size_t index) {
    ImageSet& images = inspector_.images;
    const auto home = list.image ? list.image : list.cls->image;
    out_.push_back({list.owner,
                    list.cls->name,
                    list.side,
                    images.name(list.image),
                    list.attached,
                    home && images.is_system(*home),
                    index,
                    list.address,
                    list.format,
                    list.error,
                    {},
                    list.kind,
                    category_in(list.owner)});
    std::vector<MethodInfo>& methods = out_.back().methods;
    if (!spare_.empty()) {
      methods = std::move(spare_.back());
      spare_.pop_back();
    }
    const bool selected = filter_(list.image);
    if (selected && !query_.selector) methods.reserve(list.methods.size());
    for (const method_t& entry : list.methods) {
      if (!(loose_ ? matches_loosely(*query_.selector, entry.name)
                   : matches(query_.selector, entry.name))) {
        continue;
      }
      matched = true;
      inspector_.report.step("naming methods", out_.size(), 0);
      // What is added at run time belongs to the image that holds its code.
      const bool shown =
          selected ||
          (!list.image && filter_(images.at(inspector_.methods.code_behind(entry.imp))));
      MethodInfo& info =
          methods.emplace_back(shown ? code_of(inspector_, {&list, &entry}) : Code{}, entry.name);
      Winner self{entry.name, &list, info.origin, shown ? out_.size() - 1 : SIZE_MAX,
                  methods.size() - 1};
      if (Winner* winner = winner_of(entry.name)) {
        rank(*winner, self, info);
      } else {
        winners_.push_back(std::move(self));
      }
      if (!shown) methods.pop_back();
    }
    if (methods.empty() && !(selected && list.error)) out_.pop_back();
  }

  // Most classes have so few methods that a scan is quicker than a table.
  Winner* winner_of(std::string_view selector) {
    constexpr size_t kMostScanned = 32;
    if (winners_.size() <= kMostScanned) {
      const auto found = std::ranges::find(winners_, selector, &Winner::selector);
      return found != winners_.end() ? &*found : nullptr;
    }
    for (size_t i = by_selector_.size(); i < winners_.size(); ++i)
      by_selector_.emplace(winners_[i].selector, i);
    const auto found = by_selector_.find(selector);
    return found != by_selector_.end() ? &winners_[found->second] : nullptr;
  }

  // Between two classes, "runtime" would not say which is meant.
  std::string name(const Winner& method, bool across_classes) const {
    if (method.origin) return *method.origin;
    const MethodList& list = *method.list;
    return across_classes && list.kind == OwnerKind::runtime ? list.holder()
                                                             : inspector_.methods.label(list);
  }

  void rank(Winner& winner, const Winner& loser, MethodInfo& info) {
    info.overridden = winner.list->cls != loser.list->cls || winner.list->side != loser.list->side;
    // The runtime calls these for every class in the chain, so none overrides another.
    if (info.overridden && (info.selector.starts_with(".cxx_") || info.selector == "load")) {
      info.overridden = false;
      winner = loser;
      return;
    }
    info.shadowed = true;
    info.shadowed_by = name(winner, info.overridden);
    if (winner.shown_list == SIZE_MAX) return;
    out_[winner.shown_list].methods[winner.shown_method].wins_over.push_back(
        name(loser, info.overridden));
  }

  Inspector& inspector_;
  const MethodsQuery& query_;
  const ImageFilter& filter_;
  std::vector<MethodListInfo>& out_;
  const bool& loose_;
  bool is_one_pass_;
  MethodLists scratch_;
  std::vector<std::vector<MethodInfo>> spare_;  // The room of lists that the consumer took.
  std::vector<Winner> winners_;
  std::unordered_map<std::string_view, size_t> by_selector_;
};

// The lists that the result shows, with the entries that it shows, each after what holds it.
std::vector<RawRecord> method_records(Inspector& inspector, std::span<const Class* const> classes,
                                      const MethodsQuery& query, const MethodsResult& result) {
  std::unordered_map<uint64_t, std::unordered_set<std::string_view>> shown;
  for (const MethodListInfo& list : result.lists) {
    auto& selectors = shown[list.address.value];
    for (const MethodInfo& method : list.methods) selectors.insert(method.selector);
  }
  RecordList found(inspector);
  const auto add_level = [&](const Level& level) {
    for (const MethodList& list : inspector.methods.of(*level.cls, level.side).lists) {
      const auto selectors = shown.find(list.address);
      if (selectors == shown.end()) continue;
      found.add_all(
          [&](RecordPlaces& out) { add_method_holder(inspector, *level.cls, level.side, out); });
      const std::string owner = record_owner(*level.cls, level.side);
      const RecordPlace place{RecordKind::method_list, list.pointer,
                              list.kind == OwnerKind::category ? list.owner : owner,
                              list.kind == OwnerKind::category
                                  ? nullptr
                                  : inspector.classes.side(*level.cls, level.side)};
      // An entry that could not be read has left the others out of step.
      found.add(place, [&](uint64_t index) {
        return list.error || index >= list.methods.size() ||
               selectors->second.contains(list.methods[index].name);
      });
    }
  };
  for (const Class* cls : classes) {
    for (const Side side : {Side::instance, Side::class_}) {
      if (query.side.value_or(side) != side) continue;
      add_level({cls, side});
      if (!query.inherited) continue;
      for (const Level& level : inspector.classes.chain(*cls, side).levels) add_level(level);
    }
  }
  return std::move(found.records);
}

MethodsResult list_methods(Inspector& inspector, const std::optional<ClassOperand>& subject,
                           const std::optional<ImagePattern>& image, const MethodsQuery& query) {
  inspector.check_lock(Root::runtime_lock);
  const ImageFilter filter(inspector.images, image);
  MethodsResult result;
  std::vector<const Class*> classes;
  if (subject) {
    const Class& cls = evaluate_class(inspector, *subject, &filter);
    result.class_ = cls.name;
    result.realized = inspector.classes.is_realized(cls);
    classes.push_back(&cls);
  } else {
    classes = classes_with_lists_in(inspector, filter);
    if (filter.active()) {
      // They are in no image, but their methods' code is.
      std::ranges::copy_if(
          run_time_classes(inspector, inspector.classes), std::back_inserter(classes),
          [](const Class* cls) { return cls->data && cls->data->is_made_at_run_time(); });
    } else {
      inspector.classes.note_unlisted_system_classes();
    }
    inspector.methods.prefetch(classes);
  }

  Lister lister(inspector, query, filter, result);
  for (const Class* cls : classes) lister.list(*cls);
  if (query.selector && !lister.matched) {
    result.lists.clear();
    result.loose_match = true;
    for (const Class* cls : classes) lister.list(*cls);
    result.loose_match = lister.matched;
  }
  if (query.raw) result.records = method_records(inspector, classes, query, result);
  return result;
}

}  // namespace

MethodsResult query_methods(Inspector& inspector, const std::optional<ClassOperand>& subject,
                            std::optional<Side> side,
                            const std::optional<SelectorOperand>& selector,
                            const std::optional<ImagePattern>& image, bool inherited, bool raw) {
  return list_methods(inspector, subject, image, {side, selector, inherited, {}, raw});
}

MethodsResult list_all_methods(Inspector& inspector, std::optional<Side> side,
                               const std::optional<ImagePattern>& image,
                               const ListConsumer& consumer) {
  return list_methods(inspector, {}, image, {side, {}, false, consumer});
}

}  // namespace objcscope

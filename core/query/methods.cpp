#include "query/methods.h"

#include "analysis/evaluate.h"

namespace objcscope {
namespace {

class Lister {
 public:
  Lister(Inspector& inspector, const MethodsQuery& query, const ImageFilter& filter,
         std::vector<MethodListInfo>& out)
      : inspector_(inspector), query_(query), filter_(filter), out_(out) {}

  // Lists everything that one lookup would pass through, in its order.
  void search(std::span<const Level> levels) {
    winners_.clear();
    for (const Level& level : levels) {
      size_t index = 0;
      for (const MethodList& list : inspector_.methods.of(*level.cls, level.side).lists)
        add(list, index++);
    }
  }

 private:
  struct Winner {
    const MethodList* list;
    std::string owner;
    size_t shown_list;  // Where it stands in the output, or SIZE_MAX.
    size_t shown_method;
  };

  void add(const MethodList& list, size_t index) {
    const bool shown = filter_(list.image);
    ImageSet& images = inspector_.images;
    const auto home = list.image ? list.image : list.cls->image;
    out_.push_back({list.owner, list.cls->name, list.side, images.name(list.image), list.attached,
                    home && images.is_system(*home), index, list.address, list.format, list.error});
    std::vector<MethodInfo>& methods = out_.back().methods;
    if (shown && !query_.selector) methods.reserve(list.methods.size());
    for (const method_t& entry : list.methods) {
      if (!matches(query_.selector, entry.name)) continue;
      inspector_.report.step("naming methods", out_.size(), 0);
      MethodInfo info{shown ? code_of(inspector_, {&list, &entry}) : Code{}, entry.name};
      const std::string& owner = info.origin ? *info.origin : list.owner;
      const Winner self{&list, owner, shown ? out_.size() - 1 : SIZE_MAX, methods.size()};
      auto [winner, first] = winners_.try_emplace(entry.name, self);
      if (!first) rank(winner->second, self, info);
      if (shown) methods.push_back(std::move(info));
    }
    if (!shown || (methods.empty() && !list.error)) out_.pop_back();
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
    info.shadowed_by = winner.owner;
    if (winner.shown_list == SIZE_MAX) return;
    out_[winner.shown_list].methods[winner.shown_method].wins_over.push_back(loser.owner);
  }

  Inspector& inspector_;
  const MethodsQuery& query_;
  const ImageFilter& filter_;
  std::vector<MethodListInfo>& out_;
  std::unordered_map<std::string_view, Winner> winners_;
};

}  // namespace

std::vector<const Class*> classes_with_lists_in(Inspector& inspector, const ImageFilter& filter) {
  std::vector<const Class*> classes = inspector.classes.in(filter);
  std::unordered_set<const Class*> seen(classes.begin(), classes.end());
  for (const Category* category : inspector.categories.all()) {
    if (filter(category->image) && seen.insert(category->target).second)
      classes.push_back(category->target);
  }
  return classes;
}

MethodsResult query_methods(Inspector& inspector, const MethodsQuery& query) {
  inspector.check_lock(Root::runtime_lock);
  const ImageFilter filter(inspector.images, query.image);
  MethodsResult result;
  std::vector<const Class*> classes;
  if (query.subject) {
    const Class& cls = evaluate_class(inspector, *query.subject, &filter);
    result.class_ = cls.name;
    result.realized = inspector.classes.is_realized(cls);
    classes.push_back(&cls);
  } else {
    classes = classes_with_lists_in(inspector, filter);
    inspector.methods.prefetch(classes);
  }

  Lister lister(inspector, query, filter, result.lists);
  for (const Class* cls : classes) {
    for (const Side side : {Side::instance, Side::class_}) {
      if (query.side.value_or(side) != side) continue;
      if (!query.inherited) {
        lister.search({{Level{cls, side}}});
        continue;
      }
      Chain chain = inspector.classes.chain(*cls, side);
      // The class side ends at the root's instance methods, which may have been listed already.
      if (!query.side && chain.levels.back().side != side) chain.levels.pop_back();
      lister.search(chain.levels);
    }
  }
  return result;
}

}  // namespace objcscope

#include "analysis/classes/category_table.h"

#include <algorithm>
#include <utility>

#include "image/image_order.h"
#include "objc4/header_info.h"
#include "objc4/method_list_t.h"

namespace objcscope {
namespace {

// The runtime's own list of images is the truth. Without it, dyld's rules give the order.
std::vector<size_t> attachment_order(Runtime& runtime) {
  const auto headers = read_header_list(runtime);
  // The list is empty until the runtime maps the images of the launch.
  if (!headers || headers->empty())
    return mapping_order(runtime.images, runtime.memory, runtime.layout.dyld4);
  std::vector<size_t> order;
  std::unordered_map<uint64_t, size_t> rank;
  for (const uint64_t header : *headers) rank.try_emplace(header, rank.size());
  for (size_t image = 0; image < runtime.images.size(); ++image) {
    rank.try_emplace(runtime.images[image].header, rank.size());  // Not mapped yet: last.
    order.push_back(image);
  }
  std::ranges::sort(order, {}, [&](size_t image) { return rank[runtime.images[image].header]; });
  return order;
}

// Every dyld leaves the executable until last. The order of two libraries is only predicted, and
// matters where their categories have a selector in common.
void doubt_order(Runtime& runtime, std::vector<const Category*> categories, Side side) {
  std::erase_if(categories, [&](const Category* category) {
    const ImageHeader* header = category->image ? runtime.images.header(*category->image) : nullptr;
    return header == nullptr || header->executable || category->methods(side) == 0;
  });
  if (categories.empty() || categories.front()->image == categories.back()->image) return;
  std::unordered_map<std::string_view, const Category*> by_selector;
  for (const Category* later : categories) {
    probe([&] {
      const auto list = method_list_t::read(runtime, later->methods(side));
      for (uint32_t i = 0; i < list.count; ++i) {
        const std::string_view selector = list.method(runtime, i).name;
        const Category* earlier = std::exchange(by_selector[selector], later);
        if (earlier == nullptr || earlier->image == later->image || selector == "load") continue;
        const std::string who = later->owner == earlier->owner
                                    ? "one copy of a category is shown as winning over another"
                                    : later->owner + " is shown as winning over " + earlier->owner;
        runtime.report.warn(
            ErrorKind::caution,
            who + ", judging by the order in which dyld should load their libraries");
      }
      return true;
    });
  }
}

}  // namespace

Category CategoryTable::describe(uint64_t address) {
  const category_t record = category_t::read(runtime_, address);
  const Class* target = record.cls != 0 ? &classes_.at(record.cls) : nullptr;
  return {record, (target != nullptr ? target->name : "?") + "(" + runtime_.text(record.name) + ")",
          target, runtime_.images.at(address)};
}

const Category* CategoryTable::at(uint64_t address) {
  if (const auto known = categories_.find(address); known != categories_.end())
    return &known->second;
  Category category = describe(address);
  if (category.target == nullptr || classes_.is_dropped(*category.target)) return nullptr;
  return &categories_.emplace(address, std::move(category)).first->second;
}

std::vector<Category> CategoryTable::ignored_in(size_t image) {
  std::vector<Category> ignored;
  for (const uint64_t address : listed(image)) {
    runtime_.report.attempt("a category", [&] {
      if (at(address) == nullptr) ignored.push_back(describe(address));
    });
  }
  return ignored;
}

std::vector<uint64_t> CategoryTable::listed(size_t image) {
  std::vector<uint64_t> addresses = runtime_.section_pointers(image, "objc_catlist");
  // Categories on Swift stubs have a section of their own, which the runtime reads second.
  const auto on_stubs = runtime_.section_pointers(image, "objc_catlist2");
  addresses.insert(addresses.end(), on_stubs.begin(), on_stubs.end());
  return addresses;
}

const std::vector<const Category*>& CategoryTable::in_image(size_t image) {
  const auto [entry, added] = by_image_.try_emplace(image);
  if (!added) return entry->second;
  std::vector<const Category*>& categories = entry->second;
  const std::vector<uint64_t> addresses = listed(image);

  std::vector<Memory::Range> ranges;
  ranges.reserve(addresses.size());
  for (const uint64_t address : addresses) ranges.push_back({address, category_t::kSize});
  runtime_.memory.prefetch(ranges);
  ranges.clear();
  std::vector<uint64_t> targets;
  for (const uint64_t address : addresses) {
    if (const auto record = probe([&] { return category_t::read(runtime_, address); })) {
      ranges.push_back({record->name, 1});
      targets.push_back(record->cls);
    }
  }
  runtime_.memory.prefetch(ranges);
  objc_class::prefetch(runtime_, targets);

  for (const uint64_t address : addresses) {
    runtime_.report.step("reading categories", categories.size(), addresses.size());
    runtime_.report.attempt("a category", [&] {
      const Category* category = at(address);
      if (category == nullptr) return;
      categories.push_back(category);
      for (const uint64_t list : {category->instanceMethods, category->classMethods,
                                  category->protocols, category->instanceProperties}) {
        if (list != 0) by_list_[list] = category;
      }
      if (const uint64_t list = category->classProperties(runtime_)) by_list_[list] = category;
    });
  }
  return categories;
}

const std::vector<const Category*>& CategoryTable::all() {
  if (all_) return *all_;
  std::vector<const Category*> categories;
  for (const size_t image : attachment_order(runtime_)) {
    for (const Category* category : in_image(image)) {
      categories.push_back(category);
      by_class_.try_emplace(category->target->address).first->push_back(category);
    }
  }
  return all_.emplace(std::move(categories));
}

bool CategoryTable::owns(const category_t& category, uint64_t list) {
  return list == category.instanceMethods || list == category.classMethods ||
         list == category.protocols || list == category.instanceProperties ||
         (list < category.address && list == category.classProperties(runtime_));
}

const Category* CategoryTable::owner_of(uint64_t list) {
  const auto image = runtime_.images.at(list);
  if (!image) return nullptr;
  if (!by_image_.contains(*image)) {
    // Compilers emit a category_t just after its lists. Trying there spares reading the image's
    // other categories, and their classes.
    uint64_t next = UINT64_MAX;
    for (const uint64_t address : listed(*image)) {
      if (address > list) next = std::min(next, address);
    }
    const auto found = probe([&] {
      return next != UINT64_MAX && owns(category_t::read(runtime_, next), list) ? at(next)
                                                                                : nullptr;
    });
    if (found.value_or(nullptr) != nullptr) return *found;
    in_image(*image);
  }
  const auto found = by_list_.find(list);
  return found != by_list_.end() ? found->second : nullptr;
}

// While the runtime maps images, and at launch until its first load_images, there are categories
// that are neither attached nor in the table.
bool CategoryTable::discovery_is_pending() {
  if (pending_) return *pending_;
  const auto is_set = [&](Root root) -> std::optional<bool> {
    const auto& found = runtime_.find(root);
    return found ? probe([&] { return runtime_.memory.get<uint8_t>(found->address) != 0; })
                 : std::nullopt;
  };
  // Link-time optimisation may invert the flag, so a clear one is checked against the backtrace.
  const bool locked = probe([&] {
                        return runtime_.memory.u32(runtime_.require(Root::runtime_lock)) != 0;
                      }).value_or(true);
  const bool launched =
      !runtime_.layout.defers_categories || is_set(Root::initial_categories) == true;
  const auto selected = launched && !locked ? std::nullopt : runtime_.target.selected_frame();
  constexpr uint32_t kMaxFrames = 64;
  const std::vector<Frame> frames =
      selected ? runtime_.target.frames(selected->thread, kMaxFrames) : std::vector<Frame>();
  for (const Frame& frame : frames) {
    if (MethodName::parse(frame.function)) return pending_.emplace(false);
    // While a class is being realized, its categories may have left the table and not yet arrived.
    for (const char* stage :
         {"map_images", "load_images", "_objc_init", "realizeClass", "attachCategories"}) {
      if (frame.function.find(stage) != std::string::npos) return pending_.emplace(true);
    }
  }
  // If the backtrace is too deep to tell, the images are consulted, which is slower but as right.
  return pending_.emplace(frames.size() == kMaxFrames);
}

bool CategoryTable::knows_what_waits() {
  return runtime_.target.has_process() && !discovery_is_pending() &&
         UnattachedCategories::is_usable(runtime_);
}

// The shared cache was linked without the app, and so extends none of its classes. Absent if the
// order of images matters.
std::optional<std::vector<const Category*>> CategoryTable::in_one_app_image(const Class& cls) {
  ImageSet& images = runtime_.images;
  if (all_ || !runtime_.has_shared_cache() || !cls.image || images.is_system(*cls.image)) return {};
  std::vector<const Category*> found;
  for (size_t image = 0; image < images.size(); ++image) {
    if (images.is_system(image)) continue;
    std::ranges::copy_if(in_image(image), std::back_inserter(found),
                         [&](const Category* each) { return each->target == &cls; });
  }
  if (!found.empty() && found.front()->image != found.back()->image) return {};
  return found;
}

std::vector<const Category*> CategoryTable::waiting(const Class& cls, Side side) {
  const objc_class* data = classes_.side(cls, side);
  const bool live = runtime_.target.has_process();
  const bool pending = live && discovery_is_pending();
  std::vector<const Category*> found;
  const bool settled = !pending && data != nullptr && data->is_realized();
  if (settled && !runtime_.is_named(Root::unattached_categories)) return {};  // Spares a search.
  if (knows_what_waits()) {
    if (!unattached_) unattached_.emplace(runtime_);
    const auto read = [&] {
      for (const uint64_t address :
           unattached_->of(data != nullptr && !cls.is_stub ? data->address : cls.address)) {
        if (const Category* category = at(address)) found.push_back(category);
      }
      return true;
    };
    // The images say the same, so a table of a new form takes nothing from the answer.
    if (runtime_.layout.published ? runtime_.report.attempt("the unattached categories", read)
                                  : runtime_.report.holds_cleanly(read)) {
      return found;
    }
  }
  if (settled) return {};
  if (auto few = in_one_app_image(cls)) return *std::move(few);
  all();
  const auto* listed = by_class_.find(cls.address);
  if (listed == nullptr) return {};
  if (!predicted_order_.has_value()) predicted_order_ = !read_header_list(runtime_);
  if (*predicted_order_) doubt_order(runtime_, *listed, side);
  return *listed;
}

}  // namespace objcscope

#include "macho/linker.h"

#include <algorithm>

namespace objcscope::macho {
namespace {

constexpr uint64_t kRoundBase = uint64_t{1} << 32;  // Leaves the offset in the low digits.

/// One search for one import, through any re-exports.
struct Search {
  std::vector<std::pair<size_t, std::string_view>> visited;
  bool reached_missing_image = false;
};

class Binder {
 public:
  explicit Binder(const Images& images) : images_(images), graph_(link_graph(images)) {
    for (const auto& image : images) {
      std::vector<size_t>& indices = reexported_.emplace_back();
      const std::vector<Library>& libraries = image->commands().libraries;
      for (size_t i = 0; i < libraries.size(); ++i) {
        if (libraries[i].reexported) indices.push_back(i);
      }
    }
  }

  std::vector<std::optional<uint64_t>> resolve_imports(size_t image, StandIns& stand_ins) {
    budget_ = lookup_budget();
    std::vector<std::optional<uint64_t>> addresses;
    addresses.reserve(images_[image]->imports().size());
    for (const Import& import : images_[image]->imports()) {
      addresses.push_back(resolve(image, import, stand_ins));
    }
    return addresses;
  }

 private:
  std::optional<uint64_t> resolve(size_t image, const Import& import, StandIns& stand_ins) {
    spend(image, import.name.size());
    search_.visited.clear();
    search_.reached_missing_image = false;
    if (const std::optional<Export> found = lookup(image, import)) return found->value;
    if (import.overrides) return {};
    // All the places where it could be were given, so dyld would bind it to null.
    if (import.may_be_missing && !search_.reached_missing_image) return {};
    return stand_ins.address_for(import.name);
  }

  void spend(size_t image, uint64_t units) {
    in_file(images_[image]->file().path(), [&] { budget_.spend(units); });
  }

  std::optional<Export> lookup(size_t image, const Import& import) {
    switch (import.library) {
      case kSelf:
        return in_image(image, import.name);
      case kMainExecutable:
        return in_image(
            images_[0]->commands().summary.executable ? std::optional<size_t>(0) : std::nullopt,
            import.name);
      case kFlatLookup:
      case kWeakLookup:
        search_.reached_missing_image = true;
        return in_any_image(image, import);
      default:
        return in_image(graph_[image][import.library - 1], import.name);
    }
  }

  // The first definition in load order wins, but when coalescing a strong one beats weak ones.
  std::optional<Export> in_any_image(size_t importer, const Import& import) {
    const bool coalescing = import.library == kWeakLookup;
    std::optional<Export> first;
    for (size_t i = 0; i < images_.size(); ++i) {
      if (coalescing && i != importer && !images_[i]->commands().header.defines_weak_symbols()) {
        continue;
      }
      search_.visited.clear();
      const std::optional<Export> found = in_image(i, import.name);
      if (found && !(coalescing && found->weak)) return found;
      if (!first) first = found;
    }
    return first;
  }

  std::optional<Export> in_image(std::optional<size_t> image, std::string_view name) {
    constexpr size_t kMaxVisits = 256;  // Also bounds the recursion.
    if (!image || search_.visited.size() == kMaxVisits) {
      search_.reached_missing_image = true;
      return {};
    }
    auto& visited = search_.visited;
    spend(*image, (visited.size() + 1) * (name.size() + 32));
    const std::pair visit(*image, name);
    if (std::find(visited.begin(), visited.end(), visit) != visited.end()) return {};
    visited.push_back(visit);

    const auto& links = graph_[*image];
    if (const std::optional<Export> found = images_[*image]->exported(name, budget_)) {
      if (found->kind != Export::Kind::reexport) return found;
      if (found->value == 0 || found->value > links.size()) return {};
      return in_image(links[found->value - 1], found->original_name);
    }
    spend(*image, reexported_[*image].size() * 32);
    for (const size_t library : reexported_[*image]) {
      if (const std::optional<Export> found = in_image(links[library], name)) return found;
    }
    return {};
  }

  const Images& images_;
  LinkGraph graph_;
  std::vector<std::vector<size_t>> reexported_;
  Search search_;
  Budget budget_ = lookup_budget();
};

}  // namespace

void place_images(const Images& images) {
  uint64_t free = 1;
  for (const auto& image : images) {
    const Binary& binary = image->binary();
    const auto fits = [&](uint64_t header) {
      return header >= free && header <= StandIns::kBase - binary.extent();
    };
    uint64_t header = binary.linked_address();
    if (!fits(header)) header = (free + kRoundBase - 1) / kRoundBase * kRoundBase;
    const bool slid = header != binary.linked_address();
    if (!fits(header) || (slid && !binary.commands().header.can_slide())) {
      throw Error(ErrorKind::unsupported,
                  about_file(image->file().path(),
                             "no room at an address where it can load; give it on its own"));
    }
    image->place(header);
    free = header + binary.extent();
  }
}

StandIns bind_images(const Images& images) {
  StandIns stand_ins;
  Binder binder(images);
  for (size_t i = 0; i < images.size(); ++i) images[i]->bind(binder.resolve_imports(i, stand_ins));
  return stand_ins;
}

}  // namespace objcscope::macho

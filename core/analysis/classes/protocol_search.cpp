#include "analysis/classes/protocol_search.h"

#include <algorithm>
#include <set>

#include "analysis/classes/swift_names.h"
#include "objc4/protocol_map.h"

namespace objcscope {
namespace {

class ProtocolSearch {
 public:
  ProtocolSearch(Runtime& runtime, ProtocolTable& protocols, const std::string& typed)
      : runtime_(runtime), protocols_(protocols), typed_(typed) {}

  void among(const ProtocolTable::Protocols& candidates) {
    for (const Protocol* each : candidates) {
      if (fits(each->name) && std::ranges::count(found_, each) == 0) found_.push_back(each);
    }
  }

  void in_images(const std::function<bool(size_t)>& wanted) {
    for (size_t image = 0; image < runtime_.images.size(); ++image) {
      if (wanted(image)) among(protocols_.in_image(image));
    }
  }

  void in_runtime_table() {
    if (!runtime_.target.has_process()) return;
    lacks_table_ = !runtime_.find(Root::protocols);
    if (lacks_table_) return;
    runtime_.report.attempt("the table of protocols",
                            [&] { among(protocols_.at_each(read_protocol_map(runtime_))); });
  }

  bool in_shared_cache(const ClassHashTable& cache) {
    const auto entries = probe([&] { return cache.protocols(runtime_); });
    if (!entries) return false;
    std::vector<uint64_t> addresses;
    for (const ClassHashTable::Entry& entry : *entries) {
      if (fits(entry.name)) addresses.push_back(entry.cls);
    }
    among(protocols_.at_each(addresses));
    return true;
  }

  bool is_done() const { return !found_.empty(); }

  ProtocolTable::Protocols result() {
    if (found_.empty()) refuse();
    if (std::ranges::count(found_, typed_, &Protocol::name) > 0)
      std::erase_if(found_, [&](const Protocol* each) { return each->name != typed_; });
    std::set<std::string> names;
    for (const Protocol* each : found_) names.insert(each->name);
    if (names.size() == 1) return found_;
    std::vector<std::string> choices;
    choices.reserve(names.size());
    for (const std::string& name : names) choices.push_back(demangle_swift(name).value_or(name));
    // Private protocols of one module differ only in their mangled names.
    if (choices[0] == choices[1]) choices.assign(names.begin(), names.end());
    throw Error(ErrorKind::bad_input,
                "several protocols are named '" + typed_ + "'" + suggestion(choices, ""));
  }

 private:
  bool fits(std::string_view name) {
    const auto swift = demangle_swift(name);
    seen_.push_back(swift ? swift_names_.emplace_back(*swift) : name);
    return name == typed_ || (swift && same_swift_name(typed_, *swift, false));
  }

  [[noreturn]] void refuse() {
    const std::string where = !runtime_.target.has_process()       ? " in these files"
                              : runtime_.report.damage_count() > 0 ? " in what could be read"
                              : lacks_table_
                                  ? " in any image, and the runtime's table of those made "
                                    "at run time cannot be found"
                                  : "";
    throw Error(ErrorKind::bad_input,
                "no protocol is named '" + typed_ + "'" + where +
                    suggestion(nearest(typed_, seen_),
                               "a binary has only the protocols that its classes adopt or its code "
                               "names with @protocol(), and of Swift's only those marked @objc"));
  }

  Runtime& runtime_;
  ProtocolTable& protocols_;
  const std::string& typed_;
  ProtocolTable::Protocols found_;
  std::vector<std::string_view> seen_;
  std::deque<std::string> swift_names_;
  bool lacks_table_ = false;
};

}  // namespace

ProtocolTable::Protocols find_protocol(Runtime& runtime, ClassTable& classes,
                                       ProtocolTable& protocols, const std::string& name,
                                       const ProtocolTable::Protocols& at_hand) {
  ImageSet& images = runtime.images;
  ProtocolSearch search(runtime, protocols, name);
  search.among(at_hand);
  search.in_images([&](size_t image) { return !images.is_system(image); });
  if (!search.is_done()) search.in_runtime_table();
  if (search.is_done()) return search.result();
  const ClassHashTable* cache = classes.shared_cache_classes();
  const bool cache_is_searched = cache != nullptr && search.in_shared_cache(*cache);
  search.in_images([&](size_t image) {
    return !search.is_done() && images.is_system(image) &&
           !(cache_is_searched && cache->covers(images[image].header));
  });
  return search.result();
}

}  // namespace objcscope

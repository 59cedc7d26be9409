#include "image/image_order.h"

#include <string>
#include <unordered_map>

namespace objcscope {

namespace {

std::vector<ImagePlace> dependencies_first(ImageSet& images, Memory& memory, bool backwards) {
  std::vector<Memory::Range> headers;
  headers.reserve(images.size());
  for (size_t i = 0; i < images.size(); ++i) headers.push_back({images[i].header, 8192});
  memory.prefetch(headers);

  std::unordered_map<std::string, size_t> by_name;
  for (size_t i = 0; i < images.size(); ++i) {
    if (const ImageHeader* header = images.header(i)) by_name.try_emplace(header->install_name, i);
    by_name.try_emplace(images.name(i), i);
  }
  const auto find = [&](const std::string& dependency) {
    const auto exact = by_name.find(dependency);
    return exact != by_name.end() ? exact
                                  : by_name.find(dependency.substr(dependency.rfind('/') + 1));
  };

  std::vector<ImagePlace> order;
  std::vector<bool> seen(images.size());
  for (size_t root = 0; root < images.size(); ++root) {
    if (seen[root]) continue;
    seen[root] = true;
    std::vector<std::pair<size_t, size_t>> path{{root, 0}};  // An image and its next dependency.
    while (!path.empty()) {
      const auto [image, next] = path.back();
      const ImageHeader* header = images.header(image);
      if (header == nullptr || next == header->dependencies.size()) {
        path.pop_back();
        order.push_back({image, {}, root == 0});
        if (!path.empty()) order.back().needed_by = path.back().first;
        continue;
      }
      ++path.back().second;
      const auto& dependencies = header->dependencies;
      const auto found = find(dependencies[backwards ? dependencies.size() - 1 - next : next]);
      if (found == by_name.end() || seen[found->second]) continue;
      seen[found->second] = true;
      path.emplace_back(found->second, 0);
    }
  }
  return order;
}

}  // namespace

std::vector<ImagePlace> initialization_order(ImageSet& images, Memory& memory) {
  return dependencies_first(images, memory, false);
}

std::vector<ImagePlace> mapping_order(ImageSet& images, Memory& memory) {
  return dependencies_first(images, memory, true);
}

}  // namespace objcscope

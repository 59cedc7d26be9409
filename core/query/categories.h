#pragma once

#include "analysis/inspector.h"

namespace objcscope {

struct CategoryInfo {
  std::string owner;
  std::string class_;
  std::optional<std::string> image;
  bool attached;
  bool system;
  Address address;
  std::vector<std::string_view> instance_methods;
  std::vector<std::string_view> class_methods;
  std::vector<std::string> properties;
  std::vector<std::string> protocols;
  OBJCSCOPE_FIELDS(CategoryInfo, owner, class_, image, attached, system, address, instance_methods,
                   class_methods, properties, protocols)
};

struct CategoriesResult {
  std::optional<std::string> class_;
  std::vector<CategoryInfo> categories;
  OBJCSCOPE_FIELDS(CategoriesResult, class_, categories)
};
CategoriesResult query_categories(Inspector& inspector, const std::optional<std::string>& subject,
                                  const std::optional<std::string>& image);

}  // namespace objcscope

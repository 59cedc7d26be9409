// `methods --all` as text. Nearly every class of a large app has nothing to remark on, and making
// Python values of those only to print them would take four fifths of the time.
#pragma once

#include "query/methods.h"

namespace objcscope {

/// Text that is freed as it becomes Python's, so that a long listing is never in memory twice.
struct MovedText {
  mutable std::string bytes;
};

/// Lines as commands/methods.py lays them out, in printable ASCII, with bold between \1 and \2.
struct PlainText {
  size_t before;  ///< Its place: the index of the list that follows it.
  MovedText text;
  OBJCSCOPE_FIELDS(PlainText, before, text)
};

struct PlainListing : MethodsResult {
  std::vector<PlainText> plain;  ///< In place of the lists that need no more than that.
  OBJCSCOPE_FIELDS(PlainListing, class_, realized, lists, loose_match, plain)
};

PlainListing plain_listing(Inspector& inspector, std::optional<Side> side,
                           const std::optional<ImagePattern>& image, bool with_bold);

}  // namespace objcscope

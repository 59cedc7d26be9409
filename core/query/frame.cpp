#include "query/frame.h"

namespace objcscope {

FrameResult query_frame(Inspector& inspector, std::optional<uint32_t> index) {
  FrameId id = inspector.stacks.selected();
  id.index = index.value_or(id.index);
  const size_t count = inspector.stacks.frames(id.thread).size();
  const std::string number = "frame #" + std::to_string(id.index);
  if (id.index >= count) {
    throw Error(ErrorKind::bad_input, "there is no " + number + " among the " +
                                          std::to_string(count) +
                                          " that were read; `bt` lists them");
  }
  const auto frame = inspector.stacks.extent(id);
  if (!frame) {
    throw Error(ErrorKind::bad_input,
                number + " has no caller on its stack to mark its end; give a lower number");
  }
  return {frame_info(inspector, *frame), frame_slots(inspector, *frame, frame->low, frame->high)};
}

}  // namespace objcscope

# Templates and headers take most of a file's compile time, so each folder is compiled as one file.
# A name that is private to a file must therefore be unique in its folder.
option(OBJCSCOPE_UNITY "Compile each folder of the core as one file" ON)

# One library a folder. Each may include only what it links to, and what that does in turn.
function(objcscope_layer folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/parts/*.cpp)
  add_library(objcscope_${name} STATIC ${sources})
  target_include_directories(objcscope_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  list(TRANSFORM ARGN PREPEND objcscope_)
  target_link_libraries(objcscope_${name} PUBLIC ${ARGN})
  set_target_properties(objcscope_${name} PROPERTIES UNITY_BUILD ${OBJCSCOPE_UNITY}
                                                     UNITY_BUILD_BATCH_SIZE 0)
  if(name STREQUAL "target")
    target_precompile_headers(objcscope_target PRIVATE <algorithm> <deque> <functional> <map> <memory>
      <optional> <span> <stdexcept> <string> <unordered_map> <unordered_set> <vector>)
  else()
    target_precompile_headers(objcscope_${name} REUSE_FROM objcscope_target)
  endif()
endfunction()

objcscope_layer(target)
objcscope_layer(macho target)
objcscope_layer(elf target)
objcscope_layer(image macho elf)
objcscope_layer(objc4 image)
objcscope_layer(swift objc4)
objcscope_layer(libmalloc objc4)
objcscope_layer(libclosure objc4)
objcscope_layer(foundation objc4)
objcscope_layer(analysis/classes swift)
objcscope_layer(analysis/methods classes)
objcscope_layer(analysis/space objc4)
objcscope_layer(analysis/inspector methods space)
objcscope_layer(analysis/values inspector libclosure foundation libmalloc)
objcscope_layer(analysis/sends values)
objcscope_layer(analysis/frames sends)
objcscope_layer(analysis/launch sends)
objcscope_layer(analysis/heap values)
objcscope_layer(analysis/threads launch heap)
objcscope_layer(query frames threads)

include(query/registry.cmake)

# Used only with -DOBJCSCOPE_FUZZ=ON and clang. The libraries under test need instrumenting too:
# put -fsanitize=fuzzer-no-link,address,undefined in CMAKE_CXX_FLAGS.
foreach(layer macho elf)
  add_executable(${layer}_fuzzer ${layer}_fuzzer.cpp)
  target_link_libraries(${layer}_fuzzer PRIVATE objcscope_${layer})
  target_link_options(${layer}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()

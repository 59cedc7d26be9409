option(OBJCSCOPE_FUZZ "List the fuzzers' sources, for clang-tidy; scripts/fuzz builds them" OFF)

find_package(GTest REQUIRED)
add_subdirectory(macho)
add_subdirectory(objc4)
if(OBJCSCOPE_FUZZ)
  add_subdirectory(fuzz)
endif()

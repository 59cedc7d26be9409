# One library a folder. Each links only to those above it here, which is the way data flows.
function(objcscope_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(objcscope_${name} STATIC ${sources})
  target_include_directories(objcscope_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(objcscope_${name} PUBLIC ${ARGN})
endfunction()

objcscope_layer(target)
objcscope_layer(macho objcscope_target)
objcscope_layer(elf objcscope_target)

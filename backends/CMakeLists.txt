# Builds one of ggml's back ends, for the ggml that is linked into voxcheck.
#
#   cmake -S backends -B DIR -DGGML_SOURCE=.../llama.cpp/ggml -DBACKEND=avx512|amx|cuda|vulkan
#
# The target `archive` gives libvoxcheck_BACKEND.a, whose entry is voxcheck_BACKEND_backend().
# For a GPU, the target `plugin` gives BACKEND.so, which an installed voxcheck loads.

cmake_minimum_required(VERSION 3.18)
project(voxcheck_backend C CXX)

function(choose value)
  foreach(name ${ARGN})
    set(${name} ${value} CACHE BOOL "" FORCE)
  endforeach()
endfunction()

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
choose(OFF BUILD_SHARED_LIBS GGML_NATIVE GGML_ALL_WARNINGS)

if(BACKEND STREQUAL "cuda")
  set(target ggml-cuda)
  set(entry ggml_backend_cuda_reg)
  # Only VMM needs libcuda at link time, and a binary that links it cannot start without a driver.
  choose(ON GGML_CUDA GGML_CUDA_GRAPHS GGML_CUDA_NO_VMM)
  choose(OFF GGML_CPU GGML_CUDA_NCCL)
  find_package(CUDAToolkit REQUIRED)
  if(TARGET CUDA::cublas_static)
    set(libraries CUDA::cublas_static CUDA::cublasLt_static CUDA::culibos CUDA::cudart_static)
  else()
    set(libraries CUDA::cublas CUDA::cudart_static)
  endif()
elseif(BACKEND STREQUAL "vulkan")
  set(target ggml-vulkan)
  set(entry ggml_backend_vk_reg)
  choose(ON GGML_VULKAN)
  choose(OFF GGML_CPU)
  find_package(Vulkan REQUIRED)
  set(libraries Vulkan::Vulkan)
else()
  set(target ggml-cpu)
  set(entry ggml_backend_cpu_reg)
  # src/engines/backend/processor.rs asks the processor for each of these.
  choose(ON GGML_LLAMAFILE GGML_SSE42 GGML_AVX GGML_AVX2 GGML_BMI2 GGML_FMA GGML_F16C GGML_AVX512
    GGML_AVX512_VNNI)
  if(BACKEND STREQUAL "amx")
    choose(ON GGML_AVX512_VBMI GGML_AVX512_BF16 GGML_AMX_TILE GGML_AMX_INT8)
  endif()
endif()

add_subdirectory(${GGML_SOURCE} ggml EXCLUDE_FROM_ALL)

# The rest of ggml is voxcheck's own copy.
get_target_property(linked ${target} LINK_LIBRARIES)
list(REMOVE_ITEM linked ggml-base)
set_target_properties(${target} PROPERTIES LINK_LIBRARIES "${linked}" INTERFACE_LINK_LIBRARIES "")
target_include_directories(${target} PRIVATE ${GGML_SOURCE}/include)

# A processor variant has the same symbols as the AVX2 code beside it. So it becomes one object
# with one global symbol, and the linker cannot hand its inline functions to any other code.
set(own_entry voxcheck_${BACKEND}_backend)
if(target STREQUAL "ggml-cpu")
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-gnu-unique>)
  if(BACKEND STREQUAL "amx")
    set_property(SOURCE ${GGML_SOURCE}/src/ggml-cpu/amx/mmq.cpp TARGET_DIRECTORY ${target}
      APPEND PROPERTY COMPILE_OPTIONS -include ${CMAKE_CURRENT_SOURCE_DIR}/amx.h)
  endif()
  add_custom_target(archive
    COMMAND ${CMAKE_LINKER} --relocatable --force-group-allocation
      --whole-archive $<TARGET_FILE:${target}> -o variant.o
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym ${entry}=${own_entry} --keep-global-symbol ${own_entry}
      variant.o
    COMMAND ${CMAKE_AR} rcsD libvoxcheck_${BACKEND}.a variant.o
    DEPENDS ${target})
  return()
endif()

add_custom_target(archive
  COMMAND ${CMAKE_OBJCOPY} --redefine-sym ${entry}=${own_entry} $<TARGET_FILE:${target}>
    libvoxcheck_${BACKEND}.a
  DEPENDS ${target})

# For build.rs: a toolkit's libraries are in a different place on each distribution.
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
file(GENERATE OUTPUT libraries.txt CONTENT "$<JOIN:${files},\n>")

# A plugin calls into the binary's ggml, so it must have been built from the same headers.
file(SHA256 ${GGML_SOURCE}/include/ggml.h tensors)
file(SHA256 ${GGML_SOURCE}/src/ggml-backend-impl.h interface)
add_library(plugin MODULE plugin.c)
target_compile_definitions(plugin PRIVATE ENTRY=${entry} HEADERS="${tensors}${interface}")
target_link_libraries(plugin PRIVATE ${target} ${libraries} ${CMAKE_DL_LIBS})
target_link_options(plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(plugin PROPERTIES OUTPUT_NAME ${BACKEND} PREFIX "" LINKER_LANGUAGE CXX
  SKIP_BUILD_RPATH ON)

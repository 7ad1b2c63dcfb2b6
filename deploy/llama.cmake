# Leaves out the parts of llama.cpp that are not used, which take longer to compile than the rest. Given as
# CMAKE_PROJECT_INCLUDE, because llama-cpp-python overrides -DLLAMA_BUILD_COMMON=OFF.
set(LLAMA_BUILD_COMMON OFF)
set(LLAVA_BUILD OFF)

# libFuzzer comes with Clang alone. The libraries are those of the top-level environment.yml.
name: weir-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - llvm-tools=22.1.0

# Pinned, because each version of a formatter or linter has its own opinions.
name: weir-linters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - shellcheck=0.11.0

# The C++ runtime of GCC 11, as Ubuntu 22.04 and RHEL 9 have it, to load the library beside.
name: weir-old-runtime
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libstdcxx-ng=11.2.0

# Java for jvm/ and the engines on it. The scripts install it when javac or mvn is not on the PATH.
name: weir-jvm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17
  - maven=3.9

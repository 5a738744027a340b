# Java for the Flink backend. The scripts install it when javac or mvn is not on the PATH.
name: weir-flink
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17
  - maven=3.9

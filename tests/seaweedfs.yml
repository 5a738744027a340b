# The S3 server that the tests run against, and a client to make their bucket.
name: weir-seaweedfs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - seaweedfs=4.18
  - curl=8.23.0

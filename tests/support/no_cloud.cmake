# CTest reads this, for the tests that are scripts or are not linked with no_cloud.cc.
set(ENV{AWS_EC2_METADATA_DISABLED} true)
set(ENV{AWS_CONFIG_FILE} /dev/null)
set(ENV{AWS_SHARED_CREDENTIALS_FILE} /dev/null)
foreach(name PROFILE WEB_IDENTITY_TOKEN_FILE CONTAINER_CREDENTIALS_FULL_URI
             CONTAINER_CREDENTIALS_RELATIVE_URI)
  unset(ENV{AWS_${name}})
endforeach()

target_sources(weir PRIVATE
  cell_state.cc
  descriptors.cc
  entry_reader.cc
  indexed_field.cc
  keyed_list.cc
  keyed_map.cc
  keyed_state.cc
  keyed_value.cc
  live_rows.cc
  locator.cc
  operator_state.cc
  prefetch.cc
  read_ahead.cc
  rewrite.cc)

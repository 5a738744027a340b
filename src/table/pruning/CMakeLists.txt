target_sources(weir PRIVATE
  automaton.cc
  expression.cc
  field_filter.cc
  filter_builder.cc
  fragment.cc
  pattern_set.cc
  trim.cc)

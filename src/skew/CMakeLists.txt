target_sources(weir PRIVATE
  heavy_hitters.cc)

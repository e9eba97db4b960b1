clushible_module(groups clushible_nodeset clushible_sys yaml-cpp)

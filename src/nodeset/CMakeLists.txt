clushible_module(nodeset clushible_base Boost::boost)

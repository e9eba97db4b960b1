clushible_module(base Boost::boost)

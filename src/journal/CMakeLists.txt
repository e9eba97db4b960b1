clushible_module(journal clushible_model clushible_sys Boost::boost)

clushible_module(journal clushible_fleet clushible_sys Boost::boost)

clushible_module(engine clushible_nodeset clushible_runner clushible_schedule clushible_sys Boost::boost
                 Threads::Threads)

clushible_module(sys clushible_base)

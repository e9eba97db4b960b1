clushible_module(base)

clushible_module(hooks clushible_sys)

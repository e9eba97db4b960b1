clushible_module(windows clushible_base absl::time)

argument_specs:
  main:
    options:
      size: {type: int, choices: [1, 2, 3, 4, 5]}

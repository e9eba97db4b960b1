- note: {say: tried, fail_on: [n1]}
  run_once: true
  ignore_errors: true

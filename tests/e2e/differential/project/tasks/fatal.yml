- note: {say: fatal, fail_on: [n5]}
  any_errors_fatal: true
- note: {say: after fatal}
